import asyncio
import time

import pytest

from adapter.upstream.replies import NotSent
from tests.support.loopback import Answer, Api

pytestmark = pytest.mark.anyio
CLIENT = {"client_id": "adapter", "client_secret": "client-secret"}


@pytest.fixture
def endpoint():
    """Numbers the tokens that it issues."""
    with Api() as server:
        server.fields = {"token_type": "bearer", "expires_in": 300}
        server.respond = lambda _: Answer({"access_token": f"issued-token-{len(server.requests)}"} | server.fields)
        yield server


@pytest.fixture
async def service(upstreams_for, endpoint):
    credential = {"type": "client_credentials", "token_url": endpoint.url, "scopes": ["a", "b"]}
    return await upstreams_for(credential=credential | CLIENT)


@pytest.fixture
async def exchanging(upstreams_for, endpoint):
    credential = {"type": "token_exchange", "token_url": endpoint.url, "audience": "shop"}
    return await upstreams_for(credential=credential | CLIENT)


def numbers(api):
    return [int(request.headers["authorization"].removeprefix("Bearer issued-token-")) for request in api.requests]


async def test_calls_share_one_service_token(service, endpoint, api, permit):
    await asyncio.gather(*(service.exchange(permit(claims={"sub": f"user-{n}"})) for n in range(20)))
    assert [request.form for request in endpoint.requests] == [{"grant_type": "client_credentials", "scope": "a b"}]
    assert numbers(api) == [1] * 20


@pytest.mark.parametrize(("expires_in", "used"), [(0, [1, 2]), ("3599", [1, 1]), (None, [1, 1])])
async def test_a_token_is_reused_only_within_its_lifetime(service, endpoint, api, permit, expires_in, used):
    endpoint.fields["expires_in"] = expires_in
    for _ in range(2):
        await service.exchange(permit())
    assert numbers(api) == used


async def test_calls_refused_together_share_one_new_token(service, endpoint, api, permit):
    api.respond = lambda request: Answer({}, 401 if request.headers["authorization"].endswith("-1") else 200)
    responses = await asyncio.gather(*(service.exchange(permit("POST"), f"c{n}") for n in range(20)))
    assert {response.status for response in responses} == {200}
    assert (len(endpoint.requests), sorted(numbers(api))) == (2, [1] * 20 + [2] * 20)


async def test_a_401_is_retried_once_and_neither_token_comes_back(service, api, permit):
    api.respond = lambda _: Answer([seen.headers["authorization"] for seen in api.requests], 401)
    response = await service.exchange(permit())
    assert (response.status, numbers(api)) == (401, [1, 2])
    assert b"issued-token" not in response.body


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer({"error": "invalid_client", "error_description": "client-secret"}, 401), "401 (invalid_client)"),
        (Answer({"error": "client-secret"}, 400), "answered 400"),
        (Answer({"access_token": "a\r\nb"}), "no usable access_token"),
        (Answer({"access_token": "a", "token_type": "DPoP"}), "not a bearer token"),
        (None, "broke the connection"),
    ],
)
async def test_without_a_token_nothing_is_sent(service, endpoint, api, permit, caplog, answer, reason):
    endpoint.respond = lambda _: answer
    outcome = await service.exchange(permit("POST"))
    assert isinstance(outcome, NotSent) and reason in outcome.reason and api.requests == []
    assert "client-secret" not in outcome.reason + caplog.text


async def test_a_refused_token_request_is_not_repeated_for_a_read(service, endpoint, permit):
    endpoint.respond = lambda _: Answer({"error": "invalid_client"}, 401)
    assert isinstance(await service.exchange(permit()), NotSent)
    assert len(endpoint.requests) == 1


async def test_the_401_stands_when_no_new_token_can_be_had(service, endpoint, api, permit):
    await service.exchange(permit())
    api.respond, endpoint.respond = lambda _: Answer({}, 401), lambda _: Answer({}, 500)
    assert (await service.exchange(permit("POST"))).status == 401


async def test_the_timeout_covers_the_wait_for_a_token(service, endpoint, permit, release):
    endpoint.respond = lambda _: release.wait(20) and None
    assert await service.exchange(permit("POST", timeout=0.1)) == NotSent(
        "no credential for the API could be had in time"
    )


async def test_an_exchanged_token_belongs_to_one_caller_and_its_scopes(exchanging, endpoint, api, permit):
    for claims in [{}, {"sub": "bo"}, {"tenant": "globex"}, {"scope": "more"}] * 2:
        await exchanging.exchange(permit(claims=claims))
    assert numbers(api) == [1, 2, 3, 4] * 2
    assert endpoint.requests[1].form == {
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "subject_token": "token-of-bo",
        "subject_token_type": "urn:ietf:params:oauth:token-type:access_token",
        "requested_token_type": "urn:ietf:params:oauth:token-type:access_token",
        "audience": "shop",
    }


async def test_an_exchanged_token_is_not_reused_past_the_token_it_came_from(exchanging, api, permit):
    await exchanging.exchange(permit(claims={"exp": time.time()}))
    await exchanging.exchange(permit())
    assert numbers(api) == [1, 2]
