import time
from email.utils import formatdate

import pytest

from adapter.model.binding import HttpResponse
from adapter.upstream.replies import NoAnswer, NotSent, Statuses
from adapter.upstream.retries import pause_after
from tests.support.loopback import Answer

pytestmark = pytest.mark.anyio


def in_turn(*statuses):
    """None hangs up."""
    remaining = iter(statuses)
    return lambda _: (status := next(remaining)) and Answer({}, status)


@pytest.mark.parametrize("first", [429, 502, 503, 504, None])
async def test_reads_and_idempotent_writes_are_retried_under_one_key(upstreams_for, api, permit, first):
    upstreams = await upstreams_for()
    api.respond = in_turn(first, 200, first, 200)
    assert (await upstreams.exchange(permit("POST", risk="read"))).status == 200
    assert (await upstreams.exchange(permit("PUT", idempotent=True), "c1")).status == 200
    assert [request.headers.get("idempotency-key") for request in api.requests] == [None, None, "c1", "c1"]


@pytest.mark.parametrize(
    ("method", "status", "sent"),
    [("GET", 503, 3), ("GET", 500, 1), ("GET", 404, 1), ("GET", 401, 1), ("PUT", 503, 1), ("DELETE", 429, 1)],
)
async def test_attempts_are_bounded_and_other_writes_get_one(upstreams_for, api, permit, method, status, sent):
    api.respond = lambda _: Answer({}, status)
    assert (await (await upstreams_for()).exchange(permit(method))).status == status
    assert len(api.requests) == sent


async def test_a_retry_after_past_the_timeout_is_passed_on_at_once(upstreams_for, api, permit):
    api.respond = lambda _: Answer({}, 429, {"Retry-After": "120"})
    response = await (await upstreams_for()).exchange(permit())
    assert (response.headers["retry-after"], len(api.requests)) == ("120", 1)


def test_retry_after_is_read_as_seconds_or_a_date():
    def pause(value):
        return pause_after(HttpResponse(503, {"retry-after": value}, b""), 0.2)

    assert (pause("7"), pause("1.5")) == (7, 1.5)
    assert 500 < pause(formatdate(time.time() + 600, usegmt=True)) <= 600
    assert all(0.1 <= pause(value) <= 0.2 for value in ("", "0", "-3", "nan", "soon", formatdate(0)))


async def test_a_later_refusal_does_not_hide_an_attempt_that_may_have_acted(upstreams_for, api, permit):
    upstreams = await upstreams_for(not_applied=[429, 503])
    api.respond = in_turn(None, 503, 429, 504, 503, 503)
    assert isinstance(await upstreams.exchange(permit("PUT", idempotent=True)), NoAnswer)
    assert (await upstreams.exchange(permit("PUT", idempotent=True))).status == 504


@pytest.mark.parametrize("earlier", [NoAnswer("x"), HttpResponse(502, {}, b""), HttpResponse(503, {}, b"")])
def test_a_call_that_was_sent_once_is_never_reported_as_not_sent(earlier):
    assert Statuses().combine(earlier, NotSent("y")) is earlier
