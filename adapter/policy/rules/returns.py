"""How two `returns` compare. `results/allowlist.py` applies one to an answer."""

from adapter.model.capability import Returns

_BREADTHS = {"all": 2, "declared": 1}


def breadth(returns: Returns) -> int:
    """`all` is broader than `declared`, and that than a list. Two lists are compared by their paths."""
    return _BREADTHS[returns] if isinstance(returns, str) else 0


def listed(returns: Returns) -> tuple[str, ...]:
    return () if isinstance(returns, str) else returns


def is_under(path: str, outer: str) -> bool:
    return path == outer or path.startswith(f"{outer}.")
