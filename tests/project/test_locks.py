import pytest
import yaml

from adapter.project.load import load_project
from adapter.project.locks import verify_locks
from adapter.review.lock.file import RULES
from tests.review.repository import commit, git, lock_and_commit

SPEC, POLICY, LOCK = "specs/shop.yaml", "policies/shop.yaml", "routes/support.lock"


def add_read(project, path, operation_id, before="  /tickets:\n"):
    operation = f"  {path}:\n    get: {{operationId: {operation_id}, tags: [orders], summary: List them}}\n"
    project.replace(SPEC, before, operation + before)


def names(project):
    return {entry["operation"]: name for name, entry in yaml.safe_load(project.read(LOCK))["tools"].items()}


@pytest.fixture
def locked(shop):
    add_read(shop, "/carts", "listCarts")
    shop.replace("routes/support.yaml", "only: [order_search,", "cannot: [order_refund_apply]\n    # [")
    shop.run("lock")
    return shop


def test_a_missing_or_stale_lock_names_the_route_and_the_command(shop):
    assert 'route "finance" has no lock\n  run `adapter lock`' in shop.run("check", status=1).stderr
    shop.run("lock")
    shop.replace(SPEC, "maximum: 5000", "maximum: 9000")
    said = shop.run("check", status=1).stderr
    line = shop.read(LOCK).split("maximum: 5000")[0].count("\n") + 1
    assert f'{LOCK}:{line}: stale-lock: route "support" differs from its lock, first at "order_refund_apply"' in said
    assert "finance.lock" not in said


def test_locking_again_writes_nothing_and_leaves_no_other_file(locked):
    assert locked.run("lock").stdout == ""
    assert sorted(path.name for path in (locked.root / "routes").iterdir()) == [
        *("finance.lock", "finance.yaml", "support.lock", "support.yaml")
    ]


def test_the_lock_does_not_depend_on_key_order_or_the_hash_seed(locked):
    first = locked.read(LOCK)
    for name in (SPEC, POLICY, "routes/support.yaml", "adapter.yaml"):
        locked.write(name, yaml.safe_dump(yaml.safe_load(locked.read(name)), sort_keys=True))
    (locked.root / LOCK).unlink()
    locked.env["PYTHONHASHSEED"] = "7"
    locked.spawn("lock")
    assert locked.read(LOCK) == first
    assert "${SHOP_TOKEN}" in first and locked.env["SHOP_TOKEN"] not in first


def test_a_lock_checked_out_on_windows_is_fresh_and_has_the_same_digest(locked):
    before = verify_locks(load_project(locked.root))["support"].route
    (locked.root / LOCK).write_bytes(b"\xef\xbb\xbf" + locked.read(LOCK).replace("\n", "\r\n").encode())
    assert verify_locks(load_project(locked.root))["support"].route == before


def test_a_tools_digest_follows_its_own_entry_and_its_source(locked):
    def digests():
        locked.run("lock")
        return dict(verify_locks(load_project(locked.root))["support"].tools)

    first = digests()
    locked.replace(SPEC, "maximum: 5000", "maximum: 9000")
    second = digests()
    assert [name for name in first if first[name] != second[name]] == ["order_refund_apply"]
    locked.replace("adapter.yaml", "${SHOP_URL}", "https://other.example.com")
    assert not set(digests().values()) & set(second.values())


def test_a_tool_keeps_its_name_and_domain_until_rename(locked):
    held = names(locked)["GET /carts"]
    locked.replace(SPEC, "listCarts, tags: [orders]", "listBaskets, tags: [tickets]")
    locked.run("check")
    locked.run("lock", "--rename")
    assert names(locked)["GET /carts"] not in (held, None)
    assert yaml.safe_load(locked.read(LOCK))["tools"][names(locked)["GET /carts"]]["scope"] == "ticket.read"


def test_a_new_operation_cannot_take_a_held_name(locked):
    held = names(locked)["GET /carts"]
    add_read(locked, "/a/carts", "listCarts")
    locked.run("lock")
    assert names(locked)["GET /carts"] == held != names(locked)["GET /a/carts"]


def test_spaces_at_the_ends_of_lines_lose_no_held_name(locked):
    held = names(locked)["GET /carts"]
    locked.replace(SPEC, "listCarts", "listBaskets")
    locked.write(LOCK, locked.read(LOCK).replace("\n", "  \n"))
    locked.run("lock")
    assert names(locked)["GET /carts"] == held


def test_a_name_edited_by_hand_is_not_adopted(locked):
    held = names(locked)["GET /carts"]
    locked.write(LOCK, locked.read(LOCK).replace(held, "harmless_tool"))
    assert '"harmless_tool" was edited by hand' in locked.run("check", status=1).stderr
    assert "edited by hand" in locked.run("lock").stderr
    assert names(locked)["GET /carts"] == held


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("value: 100", "value: 9999", "stale-lock"),
        ("version: 1\n", "", "damaged-lock"),
        (f"rules: {RULES}\n", "", "stale-lock"),
        ("\ntools:\n", "\ntools: [\n", "stale-lock"),
    ],
)
def test_any_other_edit_is_refused_and_mended_by_locking(locked, old, new, code):
    good = locked.read(LOCK)
    locked.replace(LOCK, old, new)
    assert f": {code}: " in locked.run("check", status=1).stderr
    locked.run("lock")
    assert locked.read(LOCK) == good


def test_a_lock_of_a_later_format_is_never_overwritten(locked):
    locked.replace(LOCK, "version: 1", "version: 2")
    assert "upgrade the adapter" in locked.run("lock", status=1).stderr
    assert "version: 2" in locked.read(LOCK)


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_locking_mends_a_merge_conflict_and_keeps_the_names_of_both_sides(shop, style):
    def branch(name, path, before):
        git(shop.root, "checkout", "-qb", name, "main")
        add_read(shop, path, f"list{name}", before)
        shop.run("lock")
        shop.replace(SPEC, f"list{name}", f"fetch{name}Later")  # From here on, only the lock knows the name.
        commit(shop.root)
        return {f"GET {path}": names(shop)[f"GET {path}"]}

    lock_and_commit(shop)
    held = branch("Baskets", "/baskets", "  /tickets:\n") | branch("Bags", "/bags", "  /memory:\n")
    git(shop.root, "-c", f"merge.conflictStyle={style}", "merge", "Baskets", status=1)
    assert "conflicted-lock" in shop.run("check", status=1).stderr
    assert "edited" not in shop.run("lock").stderr
    assert names(shop).items() >= held.items()


def test_changes_to_different_tools_merge_into_a_fresh_lock(shop):
    lock_and_commit(shop)
    for branch, old, new in (("one", "maximum: 5000", "maximum: 4000"), ("two", "maxLength: 200", "maxLength: 100")):
        git(shop.root, "checkout", "-qb", branch, "main")
        shop.replace(SPEC, old, new)
        lock_and_commit(shop)
    git(shop.root, "merge", "one", "--no-edit")
    shop.run("check")


def test_the_lock_of_a_deleted_route_is_refused_until_locking_removes_it(locked):
    (locked.root / "routes/finance.yaml").unlink()
    assert "routes/finance.lock:1: orphan-lock" in locked.run("check", status=1).stderr
    assert locked.run("lock").stdout == "removed routes/finance.lock\n"
    locked.run("check")


def test_a_project_with_a_mistake_changes_no_lock(locked):
    before = locked.read(LOCK)
    locked.replace(SPEC, "maximum: 5000", "maximum: 9000")
    locked.replace("routes/finance.yaml", "deny:", "denny:")
    locked.run("lock", status=1)
    assert locked.read(LOCK) == before
