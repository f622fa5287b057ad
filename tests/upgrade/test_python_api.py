"""An application that embeds a release can embed the present code."""

import json
import os
import subprocess
from unittest import mock

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

import adapter
from tests.support.mcp import Reply, envelope
from tests.upgrade import describe_api

pytestmark = pytest.mark.upgrade


def test_names_and_signatures_accept_what_they_accepted(release):
    released = json.loads(subprocess.check_output([*release.python, describe_api.__file__]))
    present = describe_api.describe_api()
    assert set(released["names"]) <= set(present["names"])
    assert {"create_app", "App.__call__", "App.lifespan", "App.reload"} <= released["functions"].keys()
    for name, old in released["functions"].items():
        new, count = present["functions"][name], len(old["parameters"])
        assert (new["async"], new["parameters"][:count]) == (old["async"], old["parameters"]), name
        added = new["parameters"][count:]
        assert all(each["default"] or each["kind"].startswith("VAR_") for each in added), name


def test_mounted_app_answers_a_call_and_reloads(released_shop):
    shop = released_shop
    shop.env["ADAPTER_URL"] = "https://host.example.com/ai"
    headers, body = envelope("tools/call", {"name": "order_search", "arguments": {"status": "paid"}})
    headers["authorization"] = f"Bearer {shop.token('support', scope='support', tenant='acme')}"
    with mock.patch.dict(os.environ, shop.env, clear=True):
        app = adapter.create_app(path=shop.root)
        host = Starlette(routes=[Mount("/ai", app)], lifespan=app.lifespan)
        with TestClient(host, base_url="https://host.example.com") as client:
            assert Reply(client.post("/ai/mcp/support", json=body, headers=headers)).outcome == "ok"
            assert client.portal.call(app.reload) is True
    assert [request.query for request in shop.api.requests] == [{"status": "paid", "tenant_id": "acme"}]


def test_edit_since_the_released_lock_raises_project_error(released_shop):
    released_shop.replace("routes/finance.yaml", "order.read]", "order.read, employee.read]")
    with mock.patch.dict(os.environ, released_shop.env), pytest.raises(adapter.ProjectError, match="adapter lock"):
        adapter.create_app(str(released_shop.root))
