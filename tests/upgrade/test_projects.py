"""The present code takes the files that a release wrote or shipped as they are."""

import json
import shutil
import zlib

import pytest

from tests.support.loopback import Answer, Api
from tests.support.mcp import Client
from tests.upgrade.compare import locks_of

pytestmark = pytest.mark.upgrade


def test_project_made_by_init_passes_check_and_takes_its_old_dev_token(release, empty):
    with release.running(empty):
        empty.spawn("init", release.shop / "specs/shop.yaml", "--base-url", empty.api.url)
        empty.spawn("route", "add", "second")
        token = empty.spawn("token", "assistant").stdout.strip()
    locks = locks_of(empty)
    empty.run("check")
    with empty.serve(lock=False) as server:
        client = Client(f"{server.url}/mcp/assistant", token)
        assert client.call("read", "order_get", {"order_id": "7", "tenant_id": "acme"}).outcome == "ok"
    assert [request.path for request in empty.api.requests] == ["/orders/7"]
    assert locks_of(empty) == locks


def test_example_passes_check_and_its_eval_files_are_read(release, empty):
    # Not the whole commit: in a folder that holds the released package, `python -m adapter` would import that.
    shutil.copy(release.source / "adapter.yaml", empty.root)
    for folder in ("specs", "policies", "routes"):
        shutil.copytree(release.source / folder, empty.root / folder)
    locks = locks_of(empty)
    empty.run("check")
    assert locks_of(empty) == locks

    # Ranking may change between releases, so any recall passes.
    measured = json.loads(empty.run("eval", "--threshold", "0", "--json").stdout)["routes"]
    files = {path.name.split(".")[0]: path.read_text("utf-8") for path in empty.root.glob("routes/*.eval.yaml")}
    assert files
    assert {route["route"]: route["queries"] for route in measured} == {
        route: text.count("query:") for route, text in files.items()
    }


def embed(request):
    def vector(text):
        return [byte - 127.5 for byte in zlib.crc32(text.encode()).to_bytes(4)]

    return Answer({"data": [{"index": at, "embedding": vector(text)} for at, text in enumerate(request.json["input"])]})


def texts_embedded_by_a_search(project, model):
    model.requests.clear()
    done = project.spawn("search", "support", "refund an order", "--json")
    assert json.loads(done.stdout)["mode"] == "hybrid"
    assert "not cached" not in done.stderr
    return {text for request in model.requests for text in request.json["input"]}


def test_cached_vectors_are_not_embedded_again(release, released_shop):
    shop = released_shop
    with Api() as model:
        model.respond = embed
        shop.write("adapter.yaml", shop.read("adapter.yaml") + f"search: {{semantic: {{url: {model.url}, model: m}}}}")
        with release.running(shop):
            cold, warm = texts_embedded_by_a_search(shop, model), texts_embedded_by_a_search(shop, model)
        cached = cold - warm
        assert cached and (shop.root / ".adapter/vectors-v1.db").exists()
        assert texts_embedded_by_a_search(shop, model) & cached == set()
