"""When a request that is safe to repeat is tried again, and what several attempts amount to."""

import random
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import TypeAlias

from adapter.model.binding import HttpResponse
from adapter.model.exchange import NoAnswer, NotSent

Outcome: TypeAlias = HttpResponse | NotSent | NoAnswer

BACKOFF = (0.2, 0.6)
"""The longest pause before each further attempt. Each is cut by up to half at random, to spread callers out."""
RETRIED = frozenset({429, 502, 503, 504})
TURNED_AWAY = frozenset({401, 429, 503})
"""Statuses that say the API did not act on this attempt."""


def pause_after(outcome: Outcome, backoff: float) -> float | None:
    """None when the outcome is final."""
    if isinstance(outcome, HttpResponse) and outcome.status not in RETRIED:
        return None
    asked = _retry_after(outcome.headers.get("retry-after", "")) if isinstance(outcome, HttpResponse) else 0
    return max(asked, backoff * random.uniform(0.5, 1))


def combine(earlier: Outcome, later: Outcome) -> Outcome:
    """An attempt that did nothing must not hide one that may have done something."""
    if isinstance(later, NotSent):
        return earlier
    return earlier if _did_nothing(later) and not _did_nothing(earlier) else later


def _did_nothing(outcome: Outcome) -> bool:
    return isinstance(outcome, NotSent) or (isinstance(outcome, HttpResponse) and outcome.status in TURNED_AWAY)


def _retry_after(value: str) -> float:
    try:
        if value.strip().replace(".", "", 1).isdecimal():
            return float(value)
        date = parsedate_to_datetime(value)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
