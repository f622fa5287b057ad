"""The report as a tree of elements, and projects for its tests."""

import json
from html.parser import HTMLParser

import yaml

MARKUP = '</li></script><script>alert(1)</script><img src="x" onerror="alert(1)">'
TEXT = {"type": "string"}


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def __getitem__(self, id):
        [found] = [each for each in self.all() if each.attributes.get("id") == id]
        return found

    @property
    def text(self):
        return " ".join(self._written().split())

    def all(self, tag=None, within=None):
        """Its descendants. `within` is the class of an element around them."""
        if within:
            return [each for outer in self.all() if outer.has_class(within) for each in outer.all(tag)]
        inner = (each for child in self.children if isinstance(child, Element) for each in (child, *child.all()))
        return [each for each in inner if tag in (None, each.tag)]

    def has_class(self, name):
        return name in self.attributes.get("class", "").split()

    def rows(self, id):
        return [each for each in self[id].all() if each.has_class("row")]

    def texts(self, id):
        return [row.text for row in self.rows(id)]

    def names(self, id):
        return [text.split()[0] for text in self.texts(id)]

    def row(self, id, name):
        """The text of the one row that starts with this word."""
        [found] = [text for text in self.texts(id) if text.split()[0] == name]
        return found

    def _written(self):
        return "".join(child if isinstance(child, str) else child._written() for child in self.children)


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attributes):
        self.open[-1].children.append(element := Element(tag, attributes))
        self.open += [element] * (tag not in ("meta", "input"))

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def report_of(project):
    parser = _Parser()
    parser.feed(project.run("report").stdout)
    [page] = parser.open
    return page


def edit(project, file, *path, **keys):
    """Sets keys of the mapping at a path in a YAML file."""
    node = content = yaml.safe_load(project.read(file))
    for key in path:
        node = node[key] if isinstance(key, int) else node.setdefault(key, {})
    node |= keys
    project.write(file, yaml.safe_dump(content, sort_keys=False))


def edit_policy(project, operation, **keys):
    edit(project, "policies/shop.yaml", "operations", operation, **keys)


def answer_with(project, path, schema, headers=()):
    """Declares the answer of a GET."""
    declared = {"content": {"application/json": {"schema": schema}}, "headers": {name: {} for name in headers}}
    edit(project, "specs/shop.yaml", "paths", path, "get", responses={"200": json.loads(json.dumps(declared))})


def with_markup_everywhere(shop):
    text = MARKUP + "\u202e"
    condition = {"param": "amount", "op": ">", "value": 100, "label": text}
    edit_policy(shop, "GET /orders", description=text)
    edit_policy(shop, "POST /orders/{order_id}/refunds", reason=text, approval={"when": [condition]})
    edit(shop, "routes/finance.yaml", description=text, instructions=text)
    edit(shop, "routes/finance.yaml", "grants", 0, to={"claims": {text: [text]}})
    answer_with(shop, "/reports/revenue", {"type": "object", "properties": {text: TEXT}})
