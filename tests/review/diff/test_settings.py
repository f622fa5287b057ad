import pytest

from adapter.review.diff.settings import ROUTE, TOOL, setting_changes


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ({}, {"open": True}, "now accepts undeclared fields in `t` (`open`)"),
        ({"exposure": "system"}, {}, "no longer keeps `t` from models, as a system tool (`exposure`)"),
        ({"sensitive": ["a"]}, {}, "changes which arguments of `t` the audit trail masks from `[a]` to nothing"),
        (
            {"rate_limit": "5/minute"},
            {"rate_limit": "10/hour"},
            "changes the rate limit of `t` from `5/minute` to `10/hour`, which allows a larger burst",
        ),
    ],
)
def test_a_tools_setting_is_told_in_a_sentence(old, new, sentence):
    assert [finding.predicate for finding in setting_changes(old, new, TOOL, "`t`")] == [sentence]


def test_every_sentence_about_a_tool_names_it_and_none_about_a_route_has_a_gap():
    assert all("{}" in setting.what for setting in TOOL.values())
    assert not any("{}" in setting.what for setting in ROUTE.values())
