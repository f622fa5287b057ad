"""Seeded random walks of two real replicas, with every answer and every request held to the model.

`JOURNAL_WALKS=200 pytest tests/gateway/journal/test_model.py` takes more walks.
"""

import asyncio
import contextlib
import itertools
import os
import random
import threading
import time
from dataclasses import dataclass
from unittest import mock

import pytest

from adapter.gateway.approvals.desk import ApprovalDesk, ApprovalRefused
from adapter.gateway.approvals.listing import CallFilter
from adapter.gateway.operator import lift_block, place_block, resolve_call
from adapter.gateway.runtime import Release, connect
from adapter.gateway.state import open_state
from adapter.model.principal import Principal
from adapter.project.load import load_project
from adapter.project.locks import write_locks
from adapter.store.backends import GuardedChange
from adapter.store.retention import prune
from adapter.store.transaction import Transaction
from tests.gateway.journal.model import NOT_APPLIED, UNSENT, Caller, Lock, Model, Write
from tests.support.loopback import Answer
from tests.support.project import Project
from tests.support.replica import Replica

pytestmark = pytest.mark.anyio

WALKS, STEPS = int(os.environ.get("JOURNAL_WALKS", "2")), 500

REMARK, REFUND, POLICY = "order_update_remark", "order_refund_apply", "policies/shop.yaml"
VERSIONS = [
    # The edit, and a name for each tool's entry in the lock that results.
    (None, {REMARK: "first", REFUND: "first"}),
    (("specs/shop.yaml", "maximum: 5000", "maximum: 4000"), {REMARK: "first", REFUND: "lower"}),
    (("specs/shop.yaml", "maxLength: 200", "maxLength: 100"), {REMARK: "shorter", REFUND: "first"}),
    ((POLICY, "claim: tenant", "claim: org"), {REMARK: "repinned", REFUND: "repinned"}),
    ((POLICY, "name: employee_search\n", "name: employee_search\n    pin: {name: {claim: region}}\n"), None),
]
ANA = Caller("ana", "acme", "desk", "support")
CALLERS = [ANA] * 4 + [
    ANA._replace(**change) for change in ({"client": "app"}, {"route": "other"}, {"tenant": "globex"}, {"sub": "bo"})
]
WRITES = [Write(REMARK, "a"), Write(REMARK, "b"), Write(REFUND, 50), *[Write(REFUND, n, True) for n in (250, 250, 300)]]
STATUSES = [200, 200, 200, 303, 400, 401, 429, 429, 502, 503, None]
PAUSES = [40, 40, 40, 500, 500, 25 * 3600]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("model") / "shop") as project:
        project.replace("adapter.yaml", "identity:", "tenant_claims: [tenant]\nidentity:")
        project.replace("adapter.yaml", "    credential:", "    timeout: 5m\n    credential:")
        route = project.read("routes/support.yaml").partition("tests:")[0] + "rate_limit: 100000/second\n"
        for name in ("support", "other"):
            project.write(f"routes/{name}.yaml", route)
        yield project


@pytest.fixture(scope="module")
def releases(shop):
    found = []
    for edit, entries in VERSIONS:
        if edit:
            shop.replace(*edit)
        write_locks(project := load_project(shop.root))
        with mock.patch.dict(os.environ, shop.env):
            found.append((Release.of(project), entries or VERSIONS[0][1]))
        if edit:
            file, old, new = edit
            shop.replace(file, new, old)
    return found


@dataclass
class Loaded:
    replica: Replica
    desk: ApprovalDesk
    lock: Lock


class Walk:
    """Each step does one thing to the model and to a replica, and compares the two."""

    def __init__(self, seed, api, releases, states, stack):
        self.random, self.model = random.Random(seed), Model()
        self.api, self.releases, self.states, self.stack = api, releases, states, stack
        self.database, self.loaded = states[0].database, {}
        self.in_flight = []
        self.may_have_acted = set()
        """Idempotency keys that reached the API, unless it or an operator said that nothing was done."""

    async def take(self, steps):
        for index in range(len(self.states)):
            await self.load(index, self.releases[0])
        weights = {self.request: 40, self.decide: 16, self.resume: 20, self.land: 6, self.wait: 4, self.resolve: 5}
        weights |= {self.deploy: 4, self.block: 3, self.list_waiting: 2}
        for step in self.random.choices(list(weights), list(weights.values()), k=steps):
            await step()
        await self.land()

    async def request(self):
        choose = self.random.choice
        at, caller, write = choose(self.loaded), choose(CALLERS), choose(WRITES)
        # The keys move on, as most end up bound for good.
        key = choose([None, f"k{len(self.model.calls) // 4 + self.random.randrange(2)}"])
        if self.model.calls and self.random.random() < 0.4:
            earlier = choose(self.model.calls[-4:])
            caller, write = choose([earlier.caller, earlier.caller, caller]), earlier.write
            key = choose([key, *(name for (_, name), call in self.model.keys.items() if call is earlier)])
        arguments = {"order_id": "7", "remark" if write.tool == REMARK else "amount": write.value}
        expected = self.model.request(at.lock, caller, write, key)
        await self.check(expected, at.replica.call(write.tool, arguments, key, **claims_of(caller)), caller, write, key)

    async def resume(self):
        if call := self.pick("approved"):
            at, caller = self.random.choice(self.loaded), self.random.choice([call.caller] * 30 + CALLERS)
            expected = self.model.resume(at.lock, caller, call)
            await self.check(expected, at.replica.resume(call.id, **claims_of(caller)), "resume", caller, call)

    async def check(self, expected, work, *what):
        print(*what, "->", expected)
        if expected.sends:
            return await self.send(expected.call, work)
        self.api.respond = lambda request: Answer()
        result = await work
        assert (result.outcome, self.api.requests) == (expected.outcome, [])
        if call := expected.call:
            call.id = call.id or result.call_id
            assert (result.call_id, result.replayed) == (call.id, call.state in ("done", "failed"))

    async def send(self, call, work):
        """The API holds some answers back, so that other steps meet a call that is being sent."""
        status, answer, arrived = self.random.choice(STATUSES), threading.Event(), asyncio.Event()
        loop = asyncio.get_running_loop()

        def respond(request):
            loop.call_soon_threadsafe(arrived.set)
            return answer.wait(300) and status and Answer({"id": "7"}, status)

        self.api.respond, sending = respond, asyncio.ensure_future(work)
        self.in_flight.append((call, status, answer, sending))
        sending.add_done_callback(lambda _: arrived.set())
        await arrived.wait()
        assert not sending.done(), sending.result()
        request = self.api.requests.pop()
        key = request.headers["idempotency-key"]
        assert key not in self.may_have_acted, "a write was sent twice"
        assert not call.void and (call.approver or not call.write.asks), "it was sent without a sound approval"
        assert [each for each in self.model.calls if each.id == key] == ([call] if call.id else [])
        assert (request.query, [*request.json.values()]) == ({"tenant_id": call.caller.tenant}, [call.write.value])
        call.id = key
        self.may_have_acted.add(key)
        if self.random.random() < 0.6:
            await self.land_last()

    async def land(self):
        while self.in_flight:
            await self.land_last()

    async def land_last(self):
        call, status, answer, sending = self.in_flight.pop()
        print("the API answers", status, call)
        answer.set()
        result = await sending
        assert (result.outcome, result.call_id, result.replayed) == (self.model.answer(call, status), call.id, False)
        assert ("approval still holds" in str(result.content), self.api.requests) == (call.state == "approved", [])
        if status in NOT_APPLIED:
            self.may_have_acted.remove(call.id)

    async def decide(self):
        if (call := self.pick("waiting")) and call.write.asks:
            choose = self.random.choice
            at, verdict = choose(self.loaded), choose(["approve"] * 5 + ["reject"])
            name, tenant = choose(["lee", "kim"] * 4 + ["ana"]), choose([call.caller.tenant] * 8 + ["initech"])
            print(name, tenant, verdict, call)
            try:
                outcome = (await at.desk.decide(lead(name, tenant), call.id, verdict, ""))["state"]
            except ApprovalRefused as refusal:
                outcome = refusal.code
            assert outcome == self.model.decide(at.lock, name, tenant, call, verdict)

    async def list_waiting(self):
        at = self.random.choice(self.loaded)
        listed = [call["call_id"] for call in (await at.desk.listing(lead("max", "acme"), CallFilter())).calls]
        assert listed == [call.id for call in self.model.waiting(at.lock, "acme")]

    async def resolve(self):
        if call := self.pick("unknown"):
            outcome = self.random.choice(["done", "not-done"])
            print("resolve", outcome, call)
            resolved = resolve_call(self.database, call.id, outcome, "")
            assert resolved == self.model.resolve(call, outcome)
            if resolved and outcome == "not-done":
                self.may_have_acted.remove(call.id)

    async def wait(self):
        await self.land()
        self.model.wait(seconds := self.random.choice(PAUSES))
        print(seconds, "s pass")
        if self.random.random() < 0.5:
            await prune(self.database, 10**9)

    async def deploy(self):
        """To one replica or both. Half of all deploys go back to the first lock."""
        version = self.random.choice([self.releases[0], self.random.choice(self.releases)])
        for index in self.random.choice([[0], [1], [0, 1]]):
            await self.load(index, version)

    async def load(self, index, version):
        (release, entries), state = version, self.states[index]
        print("replica", index, "loads", entries)
        gateway = await self.stack.enter_async_context(connect(release, state))
        desk = ApprovalDesk(state.journal, state.audit, release.routes, gateway.journal.locks, state.blocks)
        self.loaded[index] = Loaded(Replica(gateway), desk, self.model.load(entries))
        self.stack.callback(self.let_go)

    async def block(self):
        if self.model.blocked:
            print("unblock", name := self.model.blocked.pop())
            lift_block(self.database, "subject", name)
        else:
            print("block", name := self.random.choice(["lee", "lee", "kim", "bo", "ana"]))
            self.model.block(name)
            place_block(self.database, "subject", name, "")
        for state in self.states:  # Starting reads the blocks, which saves the wait for the next poll.
            await state.blocks.close()
            await state.blocks.start()

    def pick(self, state):
        """Mostly a call in this state, and otherwise one that needed approval or is recent."""
        calls = self.model.calls
        fitting = [call for call in calls if call.state == state]
        others = calls[-6:] + [call for call in calls if call.write.asks and call.state not in UNSENT][-4:]
        pool = fitting if fitting and self.random.random() < 0.7 else others
        return self.random.choice(pool) if pool else None

    def let_go(self):
        """After a failure, a gateway could not close while the API held its calls."""
        for _, _, answer, _ in self.in_flight:
            answer.set()


def claims_of(caller):
    tenant = {"tenant": caller.tenant, "org": caller.tenant, "region": "eu"}
    return {"sub": caller.sub, "client_id": caller.client, "route": caller.route, **tenant}


def lead(name, tenant):
    return Principal.from_claims({"iss": "tests", "sub": name, "groups": ["lead"], "tenant": tenant})


def change_at_the_models_time(transaction, lock, change, values, real=Transaction.change, **options):
    timed = GuardedChange(change.first.replace(":now", "CAST(:moment AS DOUBLE PRECISION)"), change.then)
    return real(transaction, lock, timed, values | {"moment": transaction.now()}, **options)


@pytest.mark.parametrize("seed", range(WALKS))
async def test_two_replicas_do_what_the_model_does(shop, releases, database_url, monkeypatch, seed):
    shop.api.reset()
    settings = releases[0][0].settings.model_copy(update={"database": database_url})
    async with contextlib.AsyncExitStack() as stack:
        states = [await stack.enter_async_context(open_state(settings, shop.root)) for _ in range(2)]
        walk = Walk(f"{seed} {database_url.partition(':')[0]}", shop.api, releases, states, stack)
        # The journal goes by the model's clock, so a slow machine changes nothing. Ticks keep events in order.
        ticks, lock = itertools.count(time.time(), 0.0001), Transaction.lock
        monkeypatch.setattr(Transaction, "now", lambda self: next(ticks) + walk.model.now)
        monkeypatch.setattr(Transaction, "lock", lambda self, name: lock(self, name) and self.now())
        monkeypatch.setattr(Transaction, "change", change_at_the_models_time)
        await walk.take(STEPS)
