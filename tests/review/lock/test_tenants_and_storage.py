import pytest
import yaml

from adapter.project.load import load_project
from adapter.project.locks import compiled_locks, verify_locks
from adapter.review.lock.passwords import without_password

POLICY = "policies/shop.yaml"


def locked(project, route="support"):
    return yaml.safe_load(compiled_locks(load_project(project.root))[route].text)


def add_settings(project, text):
    project.write("adapter.yaml", project.read("adapter.yaml") + text + "\n")


def digests(project):
    project.run("lock")
    return {route: dict(each.tools) for route, each in verify_locks(load_project(project.root)).items()}


@pytest.mark.parametrize(
    ("settings", "claims", "pinned_tool", "other_tool"),
    [
        ("", ["tenant"], None, ["tenant"]),
        ("tenant_claims: [tenant, region]", ["region", "tenant"], ["region"], ["region", "tenant"]),
        ("tenant_claims: []", [], None, None),
    ],
)
def test_a_tool_is_unpinned_for_each_tenant_claim_that_it_lacks(shop, settings, claims, pinned_tool, other_tool):
    add_settings(shop, settings)
    lock = locked(shop)
    marks = [lock["tools"][name].get("unpinned") for name in ("order_get", "ticket_create")]
    assert (lock["tenant_claims"], marks) == (claims, [pinned_tool, other_tool])


def test_routes_share_an_entry_where_it_is_equal_and_a_digest_always(shop):
    grant = "{to: anyone, source: shop, allow: [ticket.write], write: [ticket_create]}"
    for name in ("one", "two"):
        shop.write(f"routes/{name}.yaml", f"grants: [{grant}]")
    locks = compiled_locks(load_project(shop.root))
    one, two, support = (locks[name].tools["ticket_create"] for name in ("one", "two", "support"))
    assert one is two and (one.value.unpinned, support.value.unpinned) == (("*",), ("tenant",))
    assert len({tools["ticket_create"] for tools in digests(shop).values() if "ticket_create" in tools}) == 1


def test_a_new_tenant_claim_changes_no_tool_digest(shop):
    before = digests(shop)
    add_settings(shop, "tenant_claims: [tenant, region]")
    assert digests(shop) == before


def test_bound_barred_and_free_names_are_locked_and_change_the_digest(shop):
    before = digests(shop)["support"]["ticket_create"]
    entry = "    open: true\n    omit: [title]\n    free: [origin.tenant_id]\n    unpinned: true\n    reason: Shared.\n"
    shop.replace(POLICY, "    timeout: 1s\n", entry)
    tool = locked(shop)["tools"]["ticket_create"]
    assert (tool["bound"], tool["barred"]) == ({"tenant_id": {"claim": "tenant"}}, ["title"])
    assert (tool["free"], tool["unpinned"], tool["unpinned_accepted"]) == (["origin.tenant_id"], ["tenant"], True)
    assert digests(shop)["support"]["ticket_create"] != before


def test_storage_is_locked_unexpanded_and_with_no_password(shop):
    add_settings(shop, "redis: redis://me@corp:hunter2@cache:6379\naudit: {retention: '${KEEP}'}")
    lock = locked(shop)
    assert lock["database"] == "${ADAPTER_DATABASE:-sqlite:///.adapter/state.db}"
    assert (lock["redis"], lock["audit"]) == ("redis://me@corp:***@cache:6379", {"retention": "${KEEP}"})


@pytest.mark.parametrize(
    ("url", "written"),
    [
        ("postgresql://app:a/b@db/state", "postgresql://app:***@db/state"),
        ("${DB:-postgresql://app:a/b@db/state}", "${DB:-postgresql://app:***@db/state}"),
        ("postgresql://app:${PW:-a/b}@db/state", "postgresql://app:***@db/state"),
        ("postgresql://db/s?sslpassword=abc&sslmode=require", "postgresql://db/s?sslpassword=***&sslmode=require"),
        ("postgresql://${USER:-app}:${PW}@db:5432/state?password=${PW}", None),
        ("postgresql://${USER:-app}@db:5432/state", None),
        ("sqlite:///data/a:b@c.db", None),
    ],
)
def test_only_a_literal_password_is_masked(url, written):
    assert without_password(url) == (written or url)
