"""How two rate limits compare. `store` counts calls against one."""

from adapter.model.values import Rate


def permits_more(old: Rate, new: Rate) -> bool:
    """Whether the second lets any run of calls through that the first does not."""
    return new.count > old.count or _is_faster(new, old)


def only_bursts_more(old: Rate, new: Rate) -> bool:
    """The same rate, or a lower one, over a longer period still allows more calls at once."""
    return new.count > old.count and not _is_faster(new, old)


def _is_faster(rate: Rate, other: Rate) -> bool:
    return rate.count * other.seconds > other.count * rate.seconds
