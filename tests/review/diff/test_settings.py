import pytest

from adapter.review.diff.differences import Differences, differences_between
from adapter.review.diff.rules.settings import SETTINGS, setting_findings
from adapter.review.diff.words.sentences import predicate
from adapter.review.diff.words.settings import PHRASES
from adapter.review.lock.types import LockedTool


def sentences(old, new):
    usual = {"operation": "GET /t", "source": "api", "scope": "t.read", "risk": "read", "returns": "all"}
    old, new = LockedTool(**usual, **old), LockedTool(**usual, **new)
    differences = Differences(tuple(differences_between(old, new)))
    return [predicate(finding) for finding in setting_findings("tool", differences, old, new, tool="t")]


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ({}, {"open": True}, "now accepts undeclared fields in `t` (`open`)"),
        ({"exposure": "system"}, {}, "no longer keeps `t` from models, as a system tool (`exposure`)"),
        ({"sensitive": ("a",)}, {}, "changes which arguments of `t` the audit trail masks from `[a]` to nothing"),
        (
            {"rate_limit": "5/minute"},
            {"rate_limit": "10/hour"},
            "changes the rate limit of `t` from `5/minute` to `10/hour`, which allows a larger burst",
        ),
    ],
)
def test_a_tools_setting_is_told_in_a_sentence(old, new, sentence):
    assert sentences(old, new) == [sentence]


def test_every_sentence_about_a_tool_names_it_and_none_about_a_route_has_a_gap():
    assert all("{}" in str(phrase) for phrase in PHRASES["tool"].values())
    assert not any("{}" in str(phrase) for phrase in PHRASES["route"].values())


def test_every_setting_with_a_direction_has_its_words():
    assert all(SETTINGS[part].keys() <= PHRASES[part].keys() for part in SETTINGS)
