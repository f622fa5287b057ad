import asyncio
import contextlib
import math
import time
from dataclasses import replace

import pytest

from adapter.model.audit import AuditRow
from adapter.store import audit, retention
from adapter.store.audit import AuditLog, read_rows
from adapter.store.database import Database
from adapter.store.journal.states import HOLD
from tests.support.databases import Relay
from tests.support.loopback import Answer, wait_until
from tests.support.replica import pass_time

pytestmark = pytest.mark.anyio

ROW = AuditRow(
    1000.25, "call", "support", "ana", "app", "order_get", "ok", {"id": 10**30}, "200", 1.5, "c", "l", "r", {"n": [1]}
)


async def write(database, rows):
    log = AuditLog(database)
    for row in rows:
        log.record(row)
    await log.close()


async def test_a_committed_row_is_there_at_once_and_a_recorded_one_soon(database):
    log = AuditLog(database)
    await log.start()
    await log.commit(ROW)
    assert list(read_rows(database)) == [ROW]
    log.record(replace(ROW, subject="bo"))
    await asyncio.to_thread(wait_until, lambda: list(read_rows(database, subject="bo")))
    await log.close()


async def test_rows_come_back_in_order_across_pages_and_filters(database, monkeypatch):
    monkeypatch.setattr(audit, "BATCH", 7)
    rows = [replace(ROW, time=float(n // 10), summary=str(n), tool="ab"[n % 2]) for n in range(50)]
    await write(database, rows)
    assert list(read_rows(database)) == rows
    assert list(read_rows(database, since=1, until=3, tool="b", route="support")) == rows[11:30:2]
    assert list(read_rows(database, last=12, tool="a")) == rows[::2][-12:]
    assert list(read_rows(database, last=99)) == rows


async def test_no_text_can_keep_a_row_or_its_batch_out(database):
    odd = replace(ROW, subject="a\0\ud800退", tool="x" * 100_000, arguments={"\0": "\ud800", "n": math.nan})
    await write(database, [odd, ROW])
    (found,) = read_rows(database, subject=odd.subject)
    assert (found.subject, found.arguments) == ("a\\x00\\ud800退", {"\0": "\ud800", "n": "NaN"})
    assert len(found.tool) == 2000


async def test_large_arguments_are_cut_and_small_ones_kept(database):
    many = {str(n): n for n in range(9999)}
    await write(database, [replace(ROW, arguments={"id": 7, "file": "A" * 10**6}), replace(ROW, arguments=many)])
    first, second = read_rows(database)
    assert first.arguments == {"id": 7, "file": "A" * 256 + "… (1000000 characters)"}
    assert second.arguments == many


async def test_a_row_of_many_long_arguments_keeps_each_and_marks_its_cut(database):
    await write(database, [replace(ROW, arguments={f"a{n}": "A" * 500 for n in range(200)} | {"tenant_id": "acme"})])
    (row,) = read_rows(database)
    assert row.arguments == {f"a{n}": "A" * 32 + "… (500 characters)" for n in range(200)} | {"tenant_id": "acme"}


async def test_an_outage_fills_the_buffer_then_stops_calls_and_loses_no_row(postgres_url, tmp_path, monkeypatch):
    monkeypatch.setattr(audit, "MAX_BUFFER", 10_000)
    with Relay(postgres_url) as relay, contextlib.closing(Database.open(relay.url, tmp_path)) as database:
        log, count = AuditLog(database), 0
        await log.start()
        relay.cut()
        while log.accepting:
            await log.commit(ROW)
            count += 1
        relay.restore()
        await asyncio.to_thread(wait_until, lambda: log.accepting)
        await log.close()
        assert list(read_rows(database)) == [ROW] * count


async def test_a_batch_whose_acknowledgement_is_lost_is_not_doubled(postgres_url, tmp_path, caplog):
    with Relay(postgres_url) as relay, contextlib.closing(Database.open(relay.url, tmp_path)) as database:
        log = AuditLog(database)
        relay.lose_reply_to = lambda data: b"COMMIT\0" in data
        await log.commit(ROW)
        assert "waiting in memory" in caplog.text and list(read_rows(database)) == [ROW]
        await log.close()
        assert list(read_rows(database)) == [ROW]


async def test_retention_applies_by_itself(database, monkeypatch):
    monkeypatch.setattr(retention, "CHUNK", 2)
    recent = replace(ROW, time=time.time())
    await write(database, [ROW] * 5 + [recent])
    log = AuditLog(database, retention=3600)
    await log.start()
    await asyncio.to_thread(wait_until, lambda: list(read_rows(database)) == [recent])
    await log.close()


async def test_pruning_takes_finished_calls_with_their_keys_and_leaves_open_ones(
    stored_shop, replica, database, journal
):
    await replica.write("finished", "k")
    await replica.refund()
    stored_shop.api.respond = lambda request: Answer({}, 502)
    await replica.write("unknown")
    stored_shop.api.reset()
    assert (await retention.prune(database, 0.001)).calls == 0
    pass_time(database, 600)
    await retention.prune(database, 300)
    assert {entry.state for entry in await journal.find()} == {"waiting", "unknown"}
    assert (await replica.write("other arguments", "k")).outcome == "ok"
    pass_time(database, HOLD)
    await retention.prune(database, 300)
    assert await journal.find() == []
