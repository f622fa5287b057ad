"""The table of docs/reference/journal.md, row by row."""

import asyncio
import threading

import pytest

from adapter.store.journal import machine as journal_module
from adapter.store.journal.states import HOLD
from tests.support.loopback import Answer, unused_port, wait_until
from tests.support.replica import open_replica, pass_time

pytestmark = pytest.mark.anyio

REMARK = "name: order_update_remark\n"


@pytest.fixture
def api(stored_shop):
    return stored_shop.api


@pytest.fixture
def gate(api):
    """The API answers once this is set."""
    opened = threading.Event()
    api.respond = lambda request: opened.wait(30) and Answer()
    yield opened
    opened.set()


async def in_flight(api, work):
    task = asyncio.create_task(work)
    await asyncio.to_thread(wait_until, lambda: api.requests)
    return task


def resolve(database, call_id, state):
    return database.run_blocking(lambda transaction: journal_module.resolve(transaction, call_id, state, "resolved"))


async def test_a_write_is_committed_before_it_is_sent(replica, api, gate, journal):
    sending = await in_flight(api, replica.write())
    entry = await journal.get(api.requests[0].headers["idempotency-key"])
    gate.set()
    assert (entry.state, entry.id) == ("sending", (await sending).call_id)


async def test_a_key_replays_its_result_and_refuses_other_arguments(replica, api, database):
    first = await replica.write("a", "k")
    pass_time(database, 30 * 86400)
    again, other = await replica.write("a", "k"), await replica.write("b", "k")
    assert (first.replayed, again.replayed) == (False, True)
    assert (again.data, again.content[:-1], again.call_id) == ({"id": "7"}, first.content, first.call_id)
    assert (other.outcome, len(api.requests)) == ("idempotency_conflict", 1)


async def test_a_key_belongs_to_one_caller_and_route(stored_shop, api):
    stored_shop.write("routes/other.yaml", stored_shop.read("routes/support.yaml"))
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        others = {}, {"sub": "bo"}, {"tenant": "globex"}, {"client_id": "x"}, {"iss": "x"}, {"route": "other"}
        results = [await replica.write("a", "k", **other) for other in others]
        assert (await replica.resume(results[0].call_id, route="other")).outcome == "unknown_call"
    assert [result.outcome for result in results] == ["ok"] * 6
    assert len({request.headers["idempotency-key"] for request in api.requests}) == 6


async def test_without_a_key_only_the_latest_recent_success_is_replayed(replica, api, database):
    assert [(await replica.write(remark)).replayed for remark in "aaba"] == [False, True, False, False]
    pass_time(database, 45)
    assert (await replica.write("a")).replayed
    pass_time(database, 16)
    assert not (await replica.write("a")).replayed
    assert not (await replica.write("a", "a new key")).replayed
    assert [request.json["remark"] for request in api.requests] == list("abaaa")


async def test_key_order_and_the_spelling_of_a_number_do_not_make_a_new_request(replica, api):
    await replica.call("order_refund_apply", {"order_id": "7", "amount": 5})
    assert (await replica.call("order_refund_apply", {"amount": 5.0, "order_id": "7"})).replayed


async def test_a_key_that_joins_a_call_in_flight_goes_on_meaning_it(replica, api, gate):
    sending = await in_flight(api, replica.write(key="first"))
    joined = [await replica.write(key=key) for key in ("first", "second", None)]
    gate.set()
    call_id = (await sending).call_id
    assert {(result.outcome, result.call_id) for result in joined} == {("in_progress", call_id)}
    afterwards = await replica.write(key="second")
    assert (afterwards.replayed, afterwards.call_id, len(api.requests)) == (True, call_id, 1)


async def test_a_client_that_hangs_up_abandons_neither_the_send_nor_its_record(stored_shop, api, gate, journal):
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        (await in_flight(api, replica.write())).cancel()
        gate.set()
    entry = await journal.get(api.requests[0].headers["idempotency-key"])
    assert (entry.state, entry.result.data) == ("done", {"id": "7"})


async def test_a_refusal_by_the_api_is_stored_for_its_key_alone(replica, api):
    api.respond = lambda request: Answer({"message": "too late"}, 409)
    first, again, keyless = await replica.write(key="k"), await replica.write(key="k"), await replica.write()
    assert (first.outcome, first.data["error"]["call_id"]) == ("upstream_error", first.call_id)
    assert (again.data, again.replayed, keyless.replayed, len(api.requests)) == (first.data, True, False, 2)


@pytest.mark.parametrize("status", [429, 401])
async def test_a_write_that_was_turned_away_frees_its_key(replica, api, status):
    api.respond = lambda request: Answer({}, status)
    assert ((await replica.write("a", "k")).outcome, len(api.requests)) == ("upstream_error", 1)
    api.reset()
    assert (await replica.write("b", "k")).outcome == "ok"


async def test_a_write_that_reached_nothing_frees_its_key(stored_shop, replica, api):
    nowhere = stored_shop.env | {"SHOP_URL": f"http://127.0.0.1:{unused_port()}"}
    async with open_replica(stored_shop.root, nowhere) as cut_off:
        assert (await cut_off.write(key="k")).outcome == "unavailable"
    assert ((await replica.write(key="k")).outcome, len(api.requests)) == ("ok", 1)


async def test_an_unknown_outcome_holds_identical_requests_whatever_the_key(replica, api):
    for answer in (None, *(Answer({}, status) for status in (500, 502, 503, 504, 524))):
        api.reset()
        api.respond = lambda request, answer=answer: answer
        results = [await replica.write(str(answer), key and f"{key} {answer}") for key in ("k", "k", "new", None)]
        assert {(result.outcome, result.call_id) for result in results} == {("outcome_unknown", results[0].call_id)}
        assert len(api.requests) == 1


async def test_an_unknown_outcome_is_held_for_a_day(replica, api, database):
    api.respond = lambda request: Answer({}, 502)
    call_id = (await replica.write(key="k")).call_id
    api.reset()
    pass_time(database, HOLD - 60)
    assert (await replica.write(key="k")).outcome == "outcome_unknown"
    pass_time(database, 60)
    assert (await replica.write(key="k")).outcome == "ok"
    assert (await replica.resume(call_id)).outcome == "outcome_unknown"


@pytest.mark.parametrize(("verdict", "sent_again"), [("done", 0), ("not-done", 1)])
async def test_an_operator_settles_an_unknown_outcome(replica, api, database, verdict, sent_again):
    api.respond = lambda request: Answer({}, 502)
    call_id = (await replica.write(key="k")).call_id
    api.reset()
    assert resolve(database, call_id, verdict).state == verdict
    assert resolve(database, call_id, "done") is None
    assert ((await replica.write(key="k")).outcome, len(api.requests)) == ("ok", sent_again)


async def test_a_late_answer_from_the_api_beats_an_operators_guess(replica, api, gate, database):
    sending = await in_flight(api, replica.write(key="k"))
    pass_time(database, 60)
    resolve(database, api.requests[0].headers["idempotency-key"], "not-done")
    gate.set()
    await sending
    assert ((await replica.write(key="k")).replayed, len(api.requests)) == (True, 1)


async def test_an_idempotent_write_is_sent_again_under_the_same_call_id(stored_shop, api, journal):
    stored_shop.replace("policies/shop.yaml", REMARK, f"{REMARK}    idempotent: true\n")
    answers = iter([Answer({}, 500), Answer({}, 429, {"retry-after": "999"}), Answer()])
    api.respond = lambda request: next(answers)
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        first, turned_away = await replica.write(), await replica.write()
        assert (first.outcome, turned_away.outcome) == ("outcome_unknown", "upstream_error")
        assert (await journal.get(first.call_id)).state == "unknown"
        assert (await replica.write()).outcome == "ok"
    assert [request.headers["idempotency-key"] for request in api.requests] == [first.call_id] * 3


@pytest.mark.parametrize(("returns", "shown"), [("[id]", False), ("declared", False), ("[id, iban, x]", True)])
async def test_a_stored_result_never_shows_more_than_the_tool_now_may(stored_shop, api, returns, shown):
    api.respond = lambda request: Answer({"id": "7", "iban": "DE00SECRET"})
    stored_shop.replace("policies/shop.yaml", REMARK, f"{REMARK}    returns: [id, iban]\n")
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        call_id = (await replica.write(key="k")).call_id
    stored_shop.replace("policies/shop.yaml", "[id, iban]", returns)
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        for result in await replica.write(key="k"), await replica.resume(call_id):
            assert (result.outcome, result.replayed, "DE00SECRET" in str(result)) == ("ok", True, shown)
    assert len(api.requests) == 1


async def test_a_stored_result_needs_the_grant_that_made_it(replica):
    call_id = (await replica.write()).call_id
    assert (await replica.resume(call_id)).data == {"id": "7"}
    assert (await replica.resume(call_id, scope="")).outcome in ("unknown_tool", "insufficient_scope")


async def test_odd_text_and_large_numbers_survive_the_journal(replica, api):
    api.respond = lambda request: Answer({"text": "退\0款", "number": 10**30})
    odd = {"key": "k\0\ud800", "sub": "a\0\udfff"}
    first, again = await replica.write("x\0", **odd), await replica.write("x\0", **odd)
    assert (again.replayed, again.data) == (True, first.data)
    assert (await replica.resume("\0\ud800" * 9999)).outcome == "unknown_call"


async def test_an_unusable_key_is_refused(replica, api):
    assert [(await replica.write(key=key)).outcome for key in ("k" * 256, 7)] == ["invalid_arguments"] * 2
    assert not api.requests


async def test_a_replay_says_that_it_was_not_sent_again(replica):
    first, again = await replica.write(), await replica.write()
    assert ("idempotency_key" in str(first.content), len(again.content)) == (False, len(first.content) + 1)
    assert "not sent again" in again.content[-1]["text"] and "new idempotency_key" in again.content[-1]["text"]


async def test_a_source_lists_the_statuses_that_mean_not_applied(stored_shop, api):
    stored_shop.replace("adapter.yaml", "    credential:", "    not_applied: [409, 503]\n    credential:")
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        for status, sent in ((409, 2), (503, 2), (401, 2), (429, 1), (502, 1)):
            api.reset()
            api.respond = lambda request, status=status: Answer({}, status)
            for _ in range(2):
                await replica.write(str(status), f"key {status}")
            assert (status, len(api.requests)) == (status, sent)


async def test_a_key_that_is_sent_again_keeps_its_idempotency_key_unless_the_request_differs(replica, api):
    api.respond = lambda request: Answer({}, 429)
    first, _ = await replica.write("a", "k"), await replica.write("a", "other")
    api.respond = lambda request: Answer()
    assert [(await replica.write(*call)).outcome for call in (("a", "k"), ("b", "other"), ("a", "new"))] == ["ok"] * 3
    sent = [request.headers["idempotency-key"] for request in api.requests]
    assert (sent[2], len(set(sent))) == (first.call_id, 4)


@pytest.mark.parametrize(
    ("status", "headers"),
    [(303, {}), (201, {"content-length": "99", "connection": "close"}), (201, {"content-length": "99"})],
)
@pytest.mark.parametrize("returns", ["all", "declared"])
async def test_a_303_or_a_success_whose_body_is_lost_is_done(stored_shop, api, status, headers, returns):
    stored_shop.replace("policies/shop.yaml", REMARK, f"{REMARK}    timeout: 1s\n    returns: {returns}\n")
    api.respond = lambda request: Answer(b'{"id', status, headers | {"location": "/orders/7?signature=x"})
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        first, again = await replica.write(key="k"), await replica.write(key="k")
    assert (first.outcome, first.data["status"], again.replayed, len(api.requests)) == ("ok", status, True, 1)
    assert first.data.get("location") == ("/orders/7" if returns == "all" else None)


async def test_a_303_does_not_answer_a_read(replica, api):
    api.respond = lambda request: Answer(b"", 303, {"location": "/elsewhere"})
    assert (await replica.call("order_get", {"order_id": "7"})).outcome == "upstream_error"


async def test_an_idempotent_write_is_replayed_only_under_a_key(stored_shop, api):
    stored_shop.replace("policies/shop.yaml", REMARK, f"{REMARK}    idempotent: true\n")
    async with open_replica(stored_shop.root, stored_shop.env) as replica:
        assert [(await replica.write(key=key)).replayed for key in (None, None, "k", "k")] == [False] * 3 + [True]
    assert len(api.requests) == 3
