"""Request ids, Prometheus metrics and OpenTelemetry spans."""

import os
import random
import re
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import lru_cache

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from adapter.upstream.telemetry import BUCKETS

request_id: ContextVar[str] = ContextVar("request_id", default="")

_REQUEST_ID = re.compile(r"[A-Za-z0-9._-]{8,64}")
_CALLS = Counter("adapter_calls", "Tool calls and searches, by outcome.", ["route", "tool", "outcome"])
_SECONDS = Histogram("adapter_call_seconds", "The time to answer.", ["route", "kind"], buckets=BUCKETS)
REFUSED = Counter("adapter_refused_requests", "Requests refused before any tool was reached.", ["status"])
UNEXPORTED = Counter("adapter_unexported_audit_rows", "Audit rows that were left out of the export.")
RELOADS = Counter("adapter_reloads", "Reloads of the project.", ["outcome"])

_tracer = trace.get_tracer("adapter")
_propagator = TraceContextTextMapPropagator()


def start_request(given: str = "") -> None:
    """Takes over a proxy's id for the request, if it is plain enough to log. An id is no secret."""
    request_id.set(given if _REQUEST_ID.fullmatch(given) else random.randbytes(8).hex())


def count_call(route: str, kind: str, tool: str, outcome: str, seconds: float) -> None:
    """`tool` must be a name that the project has, or callers could grow the metrics without bound."""
    calls, times = _series(route, kind, tool, outcome)
    calls.inc()
    times.observe(seconds)


@lru_cache(maxsize=4096)
def _series(route: str, kind: str, tool: str, outcome: str) -> tuple[Counter, Histogram]:
    return _CALLS.labels(route, tool, outcome), _SECONDS.labels(route, kind)


def metrics_text() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def is_traced(traceparent: str | None) -> bool:
    """Whether there is a trace to continue, or anything that collects spans."""
    return traceparent is not None or not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


def server_span(name: str, traceparent: str | None) -> AbstractContextManager[trace.Span]:
    """Joins the client's trace. Its `tracestate` and baggage are the caller's own data, and are left behind."""
    parent = _propagator.extract({"traceparent": traceparent}) if traceparent else None
    return _tracer.start_as_current_span(name, parent, trace.SpanKind.SERVER, record_exception=False)
