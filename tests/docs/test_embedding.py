import os
from unittest import mock

from starlette.testclient import TestClient

from tests.docs.pages import blocks_of


def test_the_guides_application_serves_a_route_under_its_mount(shop):
    shop.env["ADAPTER_URL"] = "https://testserver/ai"
    shop.run("lock")
    (block,), guide = blocks_of("embedding.md", "python"), {}
    with mock.patch.dict(os.environ, shop.env):
        exec(block.text.replace("path/to/project", str(shop.root)), guide)
        with TestClient(guide["app"], base_url="https://testserver") as client:
            assert client.get("/ai/healthz").status_code == 200
            assert client.post("/ai/mcp/support", json={}).status_code == 401
