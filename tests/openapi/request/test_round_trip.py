"""openapi-core, which shares no code with the request builder, reads back the values that went in."""

import string
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema_path import SchemaPath
from openapi_core import V31RequestUnmarshaller
from werkzeug.datastructures import MultiDict

from adapter.openapi.verify.exchange import SeenRequest
from tests.support.calls import bind
from tests.support.specs import TEXT, WHOLE, array, capability, content, document, record

ANY_TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=8)
# openapi-core decodes before it splits, so the items of a joined list hold no delimiter.
ITEM_TEXT = st.text(string.ascii_letters + string.digits + "#?+$é茶~-_", min_size=1, max_size=6)
STYLES = {
    "path": dict.fromkeys(("simple", "label", "matrix"), ("scalar", "array", "object")),
    "query": {
        "form": ("scalar", "array", "object"),
        "spaceDelimited": ("array",),
        "pipeDelimited": ("array",),
        "deepObject": ("object",),
    },
    "header": {"simple": ("scalar", "array", "object")},
    "cookie": {"form": ("scalar",)},
}


@st.composite
def values(draw, kind, text, prefix=""):
    """A schema, and a value that fits it."""
    if kind == "scalar":
        options = [(TEXT, text), (WHOLE, st.integers(-(2**70), 2**70)), ({"type": "boolean"}, st.booleans())]
        schema, strategy = draw(st.sampled_from(options))
        return schema, draw(strategy)
    if kind == "array":
        schema, strategy = draw(st.sampled_from([(TEXT, text), (WHOLE, st.integers())]))
        return array(schema), draw(st.lists(strategy, min_size=1, max_size=3))
    members = {prefix + name: draw(values("scalar", text)) for name in "abc"[: draw(st.integers(1, 3))]}
    return record(**{name: each[0] for name, each in members.items()}), {n: each[1] for n, each in members.items()}


@st.composite
def parameters(draw, name):
    place = draw(st.sampled_from(sorted(STYLES)))
    style = draw(st.sampled_from(sorted(STYLES[place])))
    kind = draw(st.sampled_from(STYLES[place][style]))
    explode = style == "deepObject" or ("Delimited" not in style and draw(st.booleans()))
    free = kind == "scalar" and place in ("query", "cookie")
    schema, value = draw(values(kind, ANY_TEXT if free else ITEM_TEXT, name))
    return {"name": name, "in": place, "required": True, "style": style, "explode": explode, "schema": schema}, value


@st.composite
def bodies(draw):
    media_type = draw(st.sampled_from(["application/json", "application/x-www-form-urlencoded", "multipart/form-data"]))
    kinds = ["scalar", "array", "object"] if media_type == "application/json" else ["scalar", "array"]
    fields = {f"field{n}": draw(values(draw(st.sampled_from(kinds)), ANY_TEXT)) for n in range(draw(st.integers(1, 3)))}
    if media_type.startswith("multipart"):  # It casts no part, so these are text or JSON.
        fields = {"note": (TEXT, draw(ANY_TEXT)), "meta": draw(values("object", ANY_TEXT))}
        fields["tags"] = array(TEXT), draw(st.lists(ANY_TEXT, min_size=1, max_size=3))
    schema = record(**{name: each[0] for name, each in fields.items()})
    return content(schema, media_type), {name: each[1] for name, each in fields.items()}


def as_openapi_core_expects(request, declared):
    """It finds a path value under its RFC 6570 name, splits on an undecoded space, and wants an object in one piece."""
    seen = SeenRequest.of(request)
    path, query, segments = {}, MultiDict(seen.parameters.query), iter(seen.path.split("/")[2:])
    for each in declared:
        name, style = each["name"], each["style"]
        if each["in"] == "path":
            mark = {"label": ".", "matrix": ";"}.get(style, "")
            path[mark + name + "*" * bool(mark and each["explode"])] = next(segments)
        elif style == "spaceDelimited":
            query[name] = query[name].replace(" ", "%20")
        elif style == "form" and each["explode"] and "properties" in each["schema"]:
            query[name] = "&".join(f"{key}={query[key]}" for key in each["schema"]["properties"])
    return replace(seen, parameters=replace(seen.parameters, path=path, query=query))


@settings(max_examples=200)
@given(st.tuples(parameters("p"), parameters("q"), parameters("r")), bodies())
def test_openapi_core_reads_back_what_went_in(drawn, body):
    path = "/things" + "".join(f"/{{{each['name']}}}" for each, _ in drawn if each["in"] == "path")
    spec = document({path: {"post": {"parameters": [each for each, _ in drawn], "requestBody": body[0]}}})
    given_values = {each["name"]: value for each, value in drawn}

    _, request = bind(capability(spec), given_values | body[1], {})

    seen = as_openapi_core_expects(request, [each for each, _ in drawn])
    result = V31RequestUnmarshaller(SchemaPath.from_dict(spec)).unmarshal(seen)
    assert not result.errors, request
    assert {each["name"]: getattr(result.parameters, each["in"])[each["name"]] for each, _ in drawn} == given_values
    assert result.body == body[1]
