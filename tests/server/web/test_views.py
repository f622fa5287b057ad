import re
import subprocess
import sys
from dataclasses import replace
from typing import get_args

import pytest

from adapter.gateway.approvals.listing import CallFilter, CallList
from adapter.gateway.approvals.view import detail_of, summary_of
from adapter.model.binding import HttpRequest
from adapter.model.principal import Principal
from adapter.policy.users import Caller
from adapter.server.web.comments import Unsent
from adapter.server.web.places import PagePlace
from adapter.server.web.sessions import ApproverSession
from adapter.server.web.views import Views
from adapter.server.web.wording import count_of
from adapter.store.journal.entry import Frozen, JournalEntry
from adapter.store.journal.states import CallState

SESSION = ApproverSession(Principal.from_claims({"sub": "lee"}), "csrf")
VIEWS = Views("http://127.0.0.1/approvals")


def entry_in(state, frozen=None):
    names = ("id", "route", "tool", "source", "operation", "fingerprint", "asked", "tool_digest")
    return JournalEntry(
        **{name: name for name in names},
        **dict.fromkeys(("position", "created_at", "updated_at", "expires_at"), 1),
        caller=Caller("issuer", "bo", "", {}),
        risk="write",
        arguments={},
        pins={},
        returns="all",
        state=state,
        frozen=frozen,
    )


def page_of(state="waiting", frozen=None, description=""):
    return VIEWS.call(detail_of(entry_in(state, frozen), description, None), SESSION, Unsent(PagePlace())).body.decode()


@pytest.mark.parametrize("state", get_args(CallState))
def test_every_state_has_a_page_and_only_a_waiting_call_has_buttons(state):
    assert ('name="verdict"' in page_of(state)) == (state == "waiting")


def test_a_list_shows_the_first_arguments_however_long_one_is():
    arguments = {"note": "a" * 400, "amount": 250} | dict.fromkeys("bcdefg", 1)
    found = CallList([summary_of(replace(entry_in("waiting"), arguments=arguments), None)], False, False, [], [], {})
    page = VIEWS.listing(found, CallFilter(), SESSION, None).body.decode()
    assert "amount: 250" in page and "and 2 more" in page and "a" * 60 not in page


def test_binary_body_is_shown_whole():
    page = page_of(frozen=Frozen({}, {}, HttpRequest("PUT", "/file", (), b"\x89PNG\0<end>")))
    assert r"\x89PNG<mark>U+0000</mark>&lt;end&gt;" in page


def test_long_value_is_never_cut():
    page = page_of(frozen=Frozen({"note": "a" * 50_000 + "THE END"}, {}, HttpRequest("POST", "/notes")))
    assert "THE END" in page and "50,007 characters" in page


def test_names_nested_values_and_descriptions_stay_text():
    arguments = {"<i>": [{"<i>": "<i>\u202e"}]}
    page = page_of(frozen=Frozen(arguments, {}, HttpRequest("POST", "/notes")), description="<i>\u202e")
    assert not re.search("<i>|\u202e", page)


@pytest.mark.parametrize(
    ("count", "more", "overflows", "wanted", "heading"),
    [
        (0, False, False, CallFilter(), "No waiting calls"),
        (1, False, False, CallFilter(tool="a"), "1 waiting call matches"),
        (500, False, False, CallFilter(), "500 waiting calls"),
        (500, True, True, CallFilter("decided", route="a"), "More than 500 decided calls match"),
        (3, True, False, CallFilter("decided"), "At least 3 decided calls"),
        (0, True, False, CallFilter("decided", tool="a"), "No decided calls found in time"),
    ],
)
def test_a_count_claims_no_more_than_the_search_knows(count, more, overflows, wanted, heading):
    assert count_of(CallList([{}] * count, more, overflows, [], [], {}), wanted) == heading


def test_server_starts_without_loading_the_pages_libraries():
    code = "import sys, adapter.server.web.app; print([m for m in ('jinja2', 'authlib') if m in sys.modules])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"
