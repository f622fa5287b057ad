import re
from pathlib import Path

import pytest

from adapter.config.environment import expand
from adapter.config.settings import Settings
from adapter.config.strict import parse
from adapter.model.diagnostic import ProjectError

PAGE = (Path(__file__).parents[2] / "docs/guides/sign-in.md").read_text("utf-8")
REST = "version: 1\nsources: {shop: {spec: shop.yaml, base_url: 'https://shop.example', credential: {type: user}}}\n"
EXAMPLE = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[0] + REST


def mistakes(text):
    try:
        return parse(Settings, "adapter.yaml", text.encode()).diagnostics
    except ProjectError as error:
        return error.diagnostics


def test_the_manuals_example_is_valid_but_not_with_a_short_key():
    parsed = parse(Settings, "adapter.yaml", EXAMPLE.encode())
    assert parsed.diagnostics == ()
    with pytest.raises(ProjectError, match=r"adapter\.yaml:6: short-secret"):
        expand(parsed, {"IDP_SECRET": "s", "SIGN_IN_KEY": "k" * 31})


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("support: anyone", "support: everyone", "whose keys can be claims"),
        ("[loopback,", "['https://*.example.com/',", "no wildcard"),
        ("[loopback,", "['http://host.example/callback',", "must use https"),
        ("[loopback,", "['javascript://a/b',", "a whole URL"),
        ("groups: roles", "permissions: roles", "the adapter sets itself"),
        ("org.id", "'${TENANT}'", "cannot hold a variable"),
        ("    token_url:", "    api_token: bearer\n    token_url:", 'beside "api_token"'),
        ("    token_url:", "    # token_url:", '"issuer" or "sign_in.token_url"'),
        ("    token_url:", "    authorize_params: {state: a}\n    token_url:", "the adapter sets itself"),
        ("version: 1", "version: 1\ntrusted_proxies: [proxy.example]", "an address or a network"),
    ],
)
def test_a_mistake_is_named(old, new, said):
    assert said in "\n".join(map(str, mistakes(EXAMPLE.replace(old, new))))
