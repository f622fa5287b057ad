"""Copies of the example project, over which the manual's YAML is laid."""

import json
import shutil

from adapter.config.document import read_document
from tests.support.project import REPOSITORY

ROUTE = "routes/support.yaml"
GRANTS = [
    {"source": "shop", "read": ["customer_get"], "write": ["stock_adjust"]},
    {"source": "shop", "dangerous": ["order_refund_apply", "order_cancel"]},
    {"source": "helpdesk", "write": ["ticket_resolve"]},
]
REPLACED_WHOLE = ("identity", "credential", "mcp")


def copy_example(folder):
    for name in ("specs", "policies", "routes"):
        shutil.copytree(REPOSITORY / name, folder / name)
    shutil.copy(REPOSITORY / "adapter.yaml", folder)


def parsed(text):
    return read_document("", text.encode()).data


def bare_example():
    """By file: the example's two APIs and their tools' names, with none of its rules."""
    files = {
        name: parsed((REPOSITORY / name).read_text("utf-8"))
        for name in ("adapter.yaml", "policies/shop.yaml", "policies/helpdesk.yaml")
    }
    del files["adapter.yaml"]["require"], files["adapter.yaml"]["sources"]["logbook"]
    for policy in (files["policies/shop.yaml"], files["policies/helpdesk.yaml"]):
        policy.pop("never_return", None)
        for key, entry in policy["operations"].items():
            kept = {name: entry[name] for name in ("name", "scope", "risk") if name in entry}
            policy["operations"][key] = kept | {"approval": "never", "reason": "Left to the page."}
    return files | {ROUTE: {"grants": [{"to": "anyone"} | grant for grant in GRANTS]}}


def with_blocks(files, blocks):
    for block in blocks:
        files = _merged(files, {block.file: parsed(block.text)})
    return files


def _merged(below, above):
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {
        key: value if key in REPLACED_WHOLE else _merged(below.get(key), value) for key, value in above.items()
    }


def lay_out(project, files):
    shutil.copytree(REPOSITORY / "specs", project.root / "specs", dirs_exist_ok=True)
    for name, content in files.items():
        project.write(name, json.dumps(content, indent=1))
