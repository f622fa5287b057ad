from adapter.catalog.credential_arguments import credential_warnings
from tests.support.specs import parameter, tool


def test_an_argument_named_like_a_credential_is_a_warning_until_the_policy_sees_to_it():
    declared = [parameter(name) for name in ("token", "X-Api-Key", "page_token", "key")]
    warnings = list(credential_warnings([tool(*declared)]))
    assert [each.fix.split("`")[1] for each in warnings] == ["omit: [token]", "omit: [X-Api-Key]"]
    assert not list(credential_warnings([tool(*declared, policy={"omit": ["token"], "sensitive": ["X-Api-Key"]})]))
