"""Renders the report. The page loads nothing, and its policy lets only its own script and style run."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

from adapter.config.settings import Settings
from adapter.config.strict import Parsed
from adapter.model.capability import Catalog
from adapter.model.values import RISKS
from adapter.policy.route import Route
from adapter.results.allowlist import ERROR_FIELDS
from adapter.review.report.access import access_rows, address_of, connection_of
from adapter.review.report.exposure import exposures, grant_entries, matrix, when_it_waits
from adapter.review.report.loosenings import exceptions, loosened_settings, loosened_tools
from adapter.review.report.reading import readings
from adapter.review.report.routes import BYTES_PER_TOKEN, settings_of
from adapter.review.report.rules import required_of_all, rules_by_kind
from adapter.review.report.tenancy import sources_with_no_pin, tenant_bindings, unpinned_tools

_SCRIPTS = ("lists.js", "fields.js", "filter.js")

# Controls, the marks that reorder text, and halves of surrogate pairs, which UTF-8 cannot hold.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def render_report(
    title: str, settings: Parsed[Settings], catalog: Catalog, routes: Mapping[str, Route], stale: Collection[str]
) -> str:
    """`stale` names the routes that differ from their locks. The same project always gives the same page."""
    style, script = _file("assets", "report.css"), "".join(_file("assets", name) for name in _SCRIPTS)
    served = routes.values()
    tools = exposures(settings, catalog, served)
    facts = {
        "title": title,
        "settings": settings.value,
        "routes": routes,
        "stale": sorted(stale),
        "exposed": [one for one in tools if one.routes],
        "unexposed": [one for one in tools if not one.routes],
        "risk_of": {one.tool.name: one.tool.risk for one in tools},
        "lookups": {name for route in served for name in route.lookups},
        "grants": list(grant_entries(served)),
        "readings": readings(served),
        "unpinned": unpinned_tools(tools),
        "bindings": tenant_bindings(served),
        "pinless": sources_with_no_pin(tools),
        "required": required_of_all(settings),
        "exceptions": exceptions(settings, tools),
        "loosened_tools": loosened_tools(tools, served),
        "loosened_settings": list(loosened_settings(settings, served)),
        "rules": rules_by_kind(served),
        "access": access_rows(settings.value),
        "matrix": matrix(served),
        "totals": {route.name: Counter(tool.risk for tool in route.tools.values()) for route in served},
    }
    policy = f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; base-uri 'none'"
    page = _environment().get_template("page.html.jinja").render(facts, style=style, script=script, policy=policy)
    return _UNSEEN.sub(lambda match: f"\\u{ord(match[0]):04x}", page) + "\n"


def _environment() -> Environment:
    loader = FunctionLoader(_template)
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    environment.globals |= {"risks": RISKS, "error_fields": ERROR_FIELDS, "bytes_per_token": BYTES_PER_TOKEN}
    environment.filters |= {"number": "{:,}".format, "counted": _counted, "waits": when_it_waits}
    environment.filters |= {"address": address_of, "connection": connection_of, "settings": settings_of}
    return environment


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _template(name: str) -> str:
    """Without its indentation, which every row would repeat."""
    return re.sub("(?m)^ +", "", _file("templates", name))


def _file(folder: str, name: str) -> str:
    return files("adapter.review.report").joinpath(folder).joinpath(name).read_text("utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
