"""Admitting a write reads only the rows of identical requests, however many calls its user has made."""

import pytest
from sqlalchemy import Engine, event

from tests.support.replica import open_replica

pytestmark = pytest.mark.anyio


async def test_identical_requests_are_found_through_their_indexes(shop):
    plans = []

    def explain(connection, cursor, statement, values, *_):
        if statement.startswith("SELECT") and "adapter_calls.asked =" in statement:
            steps = cursor.execute(f"EXPLAIN QUERY PLAN {statement}", values).fetchall()
            plans.extend(step[-1] for step in steps if "adapter_calls" in step[-1])

    async with open_replica(shop.root, shop.env) as replica:
        event.listen(Engine, "before_cursor_execute", explain)
        try:
            await replica.write()
        finally:
            event.remove(Engine, "before_cursor_execute", explain)
    assert plans
    assert [
        plan for plan in plans if "asked=? AND state=?" not in plan and "fingerprint=? AND state=?" not in plan
    ] == []
