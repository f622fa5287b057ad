"""Renders the pages, which have no script and load nothing."""

import base64
import hashlib
import time
from dataclasses import dataclass
from datetime import datetime
from importlib.resources import files
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.responses import Response

from adapter.gateway.approvals.desk import LONGEST_COMMENT
from adapter.gateway.approvals.listing import CallFilter, CallList
from adapter.model.values import Json, JsonObject, json_text
from adapter.server.web.approvals_api import LONGEST_FILTER, PRIVATE
from adapter.server.web.comments import LONGEST_TYPED, Unsent
from adapter.server.web.places import PagePlace
from adapter.server.web.sessions import ApproverSession
from adapter.server.web.visible import has_hidden, shortened, spelt_out, visible
from adapter.server.web.wording import count_of, state_of


@dataclass(frozen=True, slots=True)
class Link:
    text: str
    href: str


_MOST_IN_BRIEF = 6
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


class Views:
    def __init__(self, url: str, site: str = "") -> None:
        """With `site`, the name in their header, these are the pages of a sign-in, not those of approvals."""
        self.home = urlsplit(url).path
        style = files(__package__).joinpath("templates/style.css").read_text("utf-8")
        style_hash = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        # `form-action` also binds the redirects after a form, and a login may pass through any number of hosts.
        forms = "" if site else "form-action 'self'; "
        self._headers = PRIVATE | {
            "content-security-policy": f"default-src 'none'; style-src 'sha256-{style_hash}'; {forms}"
            "base-uri 'none'; frame-ancestors 'none'",
            "x-frame-options": "DENY",
            # Under `no-referrer`, browsers send a form with `Origin: null`, which the server refuses.
            "referrer-policy": "same-origin",
        }
        self._templates = Environment(
            loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
        )
        self._templates.globals.update(home=self.home, site=site, style=Markup(style), session=None)
        self._templates.globals.update(longest_comment=LONGEST_COMMENT, longest_typed=LONGEST_TYPED)
        self._templates.filters.update(visible=visible, as_text=_as_text, absolute=_absolute, relative=_relative)
        self._templates.filters.update(in_brief=_in_brief, is_long=_is_long, shortened=shortened, spelt_out=spelt_out)
        self._templates.filters.update(address=self.address, state_of=state_of)

    def address(self, place: PagePlace) -> str:
        """Being the only source of return addresses, it rules out open redirects."""
        return f"{self.home}{'/' if place.call_id else ''}{place.call_id}{place.query()}"

    def sign_in_link(self, text: str, place: PagePlace) -> Link:
        """It passes over the provider's own session."""
        return Link(text, f"{self.home}/login{place.query(call=place.call_id)}")

    def redirect(self, location: str) -> Response:
        return Response(status_code=303, headers=self._headers | {"location": location})

    def page(self, template: str, status: int = 200, **values: object) -> Response:
        html = self._templates.get_template(f"{template}.html").render(values)
        return Response(html.encode(errors="backslashreplace"), status, self._headers, "text/html")

    def message(
        self,
        status: int,
        heading: str,
        message: str,
        link: Link | None = None,
        session: ApproverSession | None = None,
        unsent: Unsent | None = None,
    ) -> Response:
        return self.page("message", status, heading=heading, message=message, link=link, session=session, unsent=unsent)

    def listing(
        self, found: CallList, wanted: CallFilter, session: ApproverSession, decided: JsonObject | None
    ) -> Response:
        """`decided` is the call that the approver comes from."""
        values = {"heading": count_of(found, wanted), "longest_filter": LONGEST_FILTER, "just_decided": decided}
        return self.page(
            "list", 200, found=found, wanted=wanted, place=PagePlace("", wanted), session=session, **values
        )

    def call(
        self, call: JsonObject, session: ApproverSession, typed: Unsent, status: int = 200, problem: str = ""
    ) -> Response:
        wire = _wire(call["request"]) if call["request"] else ""
        values = {"wire": wire, "hidden": has_hidden(f"{wire}\n{_as_text(call['arguments'])}"), "problem": problem}
        return self.page("call", status, call=call, session=session, place=typed.place, comment=typed.comment, **values)


def _wire(request: JsonObject) -> str:
    head = [f"{request['method']} {request['target']}", *(f"{name}: {value}" for name, value in request["headers"])]
    body = request["body"] or base64.b64decode(request.get("body_base64", "")).decode("ascii", "backslashreplace")
    return "\n".join(head) + (f"\n\n{body}" if body else "")


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) and value.strip() else json_text(value, ensure_ascii=False, indent=2)


def _in_brief(arguments: JsonObject) -> list[str]:
    """Each is cut by itself, so that a long one does not push an amount out of sight."""
    first = list(arguments.items())[:_MOST_IN_BRIEF]
    shown = [shortened(f"{name}: {json_text(value, ensure_ascii=False)}", 60) for name, value in first]
    return shown + ([f"and {len(arguments) - len(first)} more"] if len(arguments) > len(first) else [])


def _is_long(text: str) -> bool:
    return len(text) > 1500 or text.count("\n") > 20


def _absolute(moment: str) -> str:
    return f"{datetime.fromisoformat(moment):%Y-%m-%d %H:%M} UTC"


def _relative(moment: str) -> str:
    ahead = datetime.fromisoformat(moment).timestamp() - time.time()
    if -60 < ahead < 1:
        return "just now"
    unit, length = next((unit, length) for unit, length in _UNITS if abs(ahead) >= length)
    count = int(abs(ahead) // length)
    span = f"{count} {unit}{'' if count == 1 else 's'}"
    return f"in {span}" if ahead > 0 else f"{span} ago"
