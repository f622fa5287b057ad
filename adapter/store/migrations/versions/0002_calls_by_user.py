"""Files calls under their issuer and subject, which no edit of a project changes, and makes voiding permanent."""

import hashlib
import json

from alembic import op
from sqlalchemy import Column, Text, text

revision = "0002"
down_revision = "0001"

_TOOL_CHANGED = "the tool changed after approval was asked for"
_APPROVER_BLOCKED = "its approver has been blocked"


def upgrade() -> None:
    op.create_table(
        "adapter_earlier_callers",
        Column("owner", Text, primary_key=True),
        Column("caller_key", Text, primary_key=True),
        Column("caller", Text, nullable=False),
    )
    _remember_callers()
    op.drop_index("adapter_calls_by_caller")
    op.drop_index("adapter_calls_by_fingerprint")
    # A replica of an earlier release that is still running needs this column to admit or claim a call, but not to
    # record an outcome. So it finishes what it was sending, and can no longer send behind this release's back.
    op.alter_column("adapter_calls", "caller_key", new_column_name="owner")
    op.create_index("adapter_earlier_callers_by_key", "adapter_earlier_callers", ["caller_key"])
    op.execute(
        "UPDATE adapter_calls SET owner = "
        "(SELECT earlier.owner FROM adapter_earlier_callers AS earlier WHERE earlier.caller_key = adapter_calls.owner)"
    )
    op.drop_index("adapter_earlier_callers_by_key")
    for name in ("asked", "unsent", "voided", "decider"):
        op.add_column("adapter_calls", Column(name, Text))
    op.create_index("adapter_calls_by_owner", "adapter_calls", ["owner", "position"])
    op.create_index("adapter_calls_by_owner_and_state", "adapter_calls", ["owner", "state"])
    op.create_index("adapter_calls_by_asked", "adapter_calls", ["owner", "asked", "state", "updated_at"])
    op.create_index("adapter_calls_by_fingerprint", "adapter_calls", ["fingerprint", "state", "updated_at"])
    op.create_index("adapter_calls_by_decision", "adapter_calls", ["decided_at"])
    _keep_void()
    for name in ("lookup", "claims"):
        op.add_column("adapter_keys", Column(name, Text))
    op.execute("UPDATE adapter_keys SET lookup = digest")
    op.create_index("adapter_keys_by_lookup", "adapter_keys", ["lookup"])


def _remember_callers() -> None:
    """Their keys are stored as digests of the caller's key, so that is needed to find them."""
    connection = op.get_bind()
    firsts = "SELECT min(id) FROM adapter_calls GROUP BY caller_key"
    found = connection.execute(text(f"SELECT caller_key, facts FROM adapter_calls WHERE id IN ({firsts})"))
    insert = text("INSERT INTO adapter_earlier_callers VALUES (:owner, :caller_key, :caller)")
    for batch in found.partitions(1000):
        connection.execute(insert, [_earlier_caller(key, facts) for key, facts in batch])


def _earlier_caller(key: str, facts: str) -> dict[str, str]:
    caller = json.loads(facts)["caller"]
    owner = hashlib.sha256(json.dumps([caller["issuer"], caller["subject"]], separators=(",", ":")).encode())
    return {"owner": owner.hexdigest(), "caller_key": key, "caller": json.dumps(caller)}


def _keep_void() -> None:
    """Until now a block voided an approval only when it was resumed, so lifting the block revived it."""
    op.execute(
        f"UPDATE adapter_calls SET voided = summary "
        f"WHERE state = 'expired' AND summary IN ('{_TOOL_CHANGED}', '{_APPROVER_BLOCKED}')"
    )
    op.execute(
        f"UPDATE adapter_calls SET voided = '{_APPROVER_BLOCKED}', frozen = NULL "
        "WHERE state IN ('approved', 'sending', 'unknown') AND frozen IS NOT NULL "
        "AND approver IN (SELECT value FROM adapter_blocks WHERE kind = 'subject')"
    )
