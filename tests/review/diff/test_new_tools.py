from adapter.review.diff.routes import diff_locks
from tests.review.in_memory import between, compiled, json_content, spec_of

TEXT = {"type": "string"}
ACCOUNT = {"$ref": "#/components/schemas/Account"}
LOGIN = {"properties": {"password_hash": TEXT, "has_password": TEXT, "next_page_token": TEXT}}


def account(name="account_set", never_return=(), **entry):
    parameters = [{"name": each, "in": "path", "required": True, "schema": TEXT} for each in ("org", "id")]
    operation = {
        "parameters": parameters,
        "requestBody": json_content({"properties": {"nickname": TEXT}}),
        "responses": {"200": json_content(ACCOUNT)},
    }
    schemas = {"Account": {"properties": {"nickname": TEXT, "apiKey": TEXT, "login": LOGIN}}}
    policy = {"operations": {"PUT /{org}/{id}": {"name": name, "scope": "account.write", "risk": "write", **entry}}}
    route = {"grants": [{"to": "anyone", "source": "api", "allow": ["*"], "write": [name]}]}
    route["never_return"] = list(never_return)
    return compiled(spec_of({"/{org}/{id}": {"put": operation}}, schemas), policy, route)


def opened(built):
    (message,) = [each.message for each in diff_locks({}, {"desk": built.lock}) if each.kind == "tool-added"]
    return message.partition(" to anyone; ")[2]


def test_a_new_tool_is_told_with_its_pins_switches_and_secrets():
    assert opened(account(pin={"org": {"claim": "tenant"}}, open=True, allow_slash=["id"], idempotent=True)) == (
        "it pins `org` to claim `tenant`; is `open` to undeclared fields; allows a slash in `id`; is `idempotent`; "
        "returns everything that the API sends; may show a secret in `apiKey`, `login.password_hash`"
    )


def test_a_secret_that_returns_keeps_out_is_not_named():
    assert opened(account(returns=["nickname"])) == "it is unpinned; returns `nickname`"


def test_what_never_return_takes_out_is_not_said_to_be_returned():
    told = opened(account(never_return=["apiKey", "login"]))
    assert told == "it is unpinned; returns everything that the API sends, except `apiKey`, `login`"


def test_a_renamed_tool_is_told_with_its_policy():
    (change,) = between(account(returns=["apiKey"]), account("account_put", returns=["apiKey"]))
    assert change.message == (
        "desk renames `account_set` to `account_put`; it is unpinned; returns `apiKey`; may show a secret in `apiKey`"
    )
