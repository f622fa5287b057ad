import asyncio

import pytest

from adapter.model.diagnostic import Diagnostic, Location
from adapter.upstream.replies import NotSent
from tests.support.loopback import Answer, wait_until

pytestmark = pytest.mark.anyio


async def test_a_full_source_queues_then_refuses_and_stalls_no_other(upstreams_for, api, permit, release):
    api.respond = lambda request: (request.path != "/slow" or release.wait(20)) and Answer()
    upstreams = await upstreams_for(max_concurrency=2, others={"desk": {}})
    slow = [asyncio.create_task(upstreams.exchange(permit(target="/slow"))) for _ in range(5)]
    await asyncio.to_thread(wait_until, lambda: len(api.requests) == 2)
    assert (await upstreams.exchange(permit(source="desk"))).status == 200
    assert await upstreams.exchange(permit("POST", timeout=0.1)) == NotSent("the API is busy with too many other calls")
    assert len(api.requests) == 3
    release.set()
    assert [response.status for response in await asyncio.gather(*slow)] == [200] * 5


async def test_a_cancelled_call_gives_its_place_back(upstreams_for, api, permit, release):
    api.respond = lambda request: (request.path != "/slow" or release.wait(20)) and Answer()
    upstreams = await upstreams_for(max_concurrency=1)
    slow = asyncio.create_task(upstreams.exchange(permit(target="/slow")))
    await asyncio.to_thread(wait_until, lambda: api.requests)
    slow.cancel()
    assert (await upstreams.exchange(permit())).status == 200


async def test_a_source_is_down_while_it_fails_its_health_check(upstreams_for, api, permit):
    api.respond = lambda _: Answer({}, 500)
    health, credential = {"path": "/health", "every": "10ms"}, {"type": "bearer", "token": "service-token"}
    upstreams = await upstreams_for(health=health, credential=credential, others={"desk": {}})
    assert await asyncio.to_thread(wait_until, lambda: upstreams.down) == {"shop"}
    assert isinstance(await upstreams.exchange(permit()), NotSent)
    assert {(seen.path, seen.headers["authorization"]) for seen in api.requests} == {
        ("/health", "Bearer service-token")
    }
    api.reset()
    await asyncio.to_thread(wait_until, lambda: not upstreams.down)
    assert (await upstreams.exchange(permit())).status == 200


async def test_one_lost_probe_does_not_take_a_source_down(upstreams_for, api, caplog):
    api.respond = lambda _: None if len(api.requests) == 1 else Answer()
    await upstreams_for(health={"path": "/health", "every": "10ms"})
    await asyncio.to_thread(wait_until, lambda: len(api.requests) > 2)
    assert "failed its health check" not in caplog.text


async def test_a_source_whose_credential_is_unset_is_never_called(upstreams_for, api, permit):
    unset = {"shop": Diagnostic(Location("adapter.yaml"), "unset-variable", "the variable KEY is not set")}
    upstreams = await upstreams_for(unset=unset, credential={"type": "assertion", "key": "${KEY}"})
    assert await upstreams.exchange(permit()) == NotSent("the variable KEY is not set")
    assert (api.requests, upstreams.down, upstreams.jwks()) == ([], frozenset(), {"keys": []})
