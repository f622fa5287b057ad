"""The span and the metric of a call to a source, and the metrics of drift."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from prometheus_client import Counter, Gauge, Histogram

from adapter.model.capability import Capability

BUCKETS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 30)

_SECONDS = Histogram("adapter_upstream_seconds", "The time at an API.", ["source", "status"], buckets=BUCKETS)
DRIFT = Counter("adapter_drift", "Tools found to differ from their snapshots.", ["source", "deviation"])
WITHDRAWN = Gauge("adapter_withdrawn_tools", "Tools that are withdrawn.", ["source"], multiprocess_mode="mostrecent")
_tracer = trace.get_tracer("adapter")
_propagator = TraceContextTextMapPropagator()


@dataclass(slots=True)
class Measurement:
    """Times what happens inside its `with`."""

    source: str
    headers: dict[str, str] = field(default_factory=dict)
    """What carries the span to the API."""
    status: int = 0
    """To be filled in. It stays 0 when there was no answer."""
    _started: float = field(default_factory=time.perf_counter)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            _series(self.source, self.status).observe(time.perf_counter() - self._started)


def measured(tool: Capability) -> AbstractContextManager[Measurement]:
    return _in_span(tool) if trace.get_current_span().get_span_context().is_valid else Measurement(tool.source)


@contextmanager
def _in_span(tool: Capability) -> Iterator[Measurement]:
    with (
        Measurement(tool.source) as measurement,
        _tracer.start_as_current_span(tool.operation.key, kind=trace.SpanKind.CLIENT, record_exception=False) as span,
    ):
        _propagator.inject(measurement.headers)
        measurement.headers.pop("tracestate", None)
        yield measurement
        span.set_attributes({"adapter.source": tool.source, "http.response.status_code": measurement.status})
        if not 0 < measurement.status < 400:
            span.set_attribute("error.type", str(measurement.status or "no_answer"))
            span.set_status(trace.StatusCode.ERROR)


@lru_cache(maxsize=4096)
def _series(source: str, status: int) -> Histogram:
    return _SECONDS.labels(source, f"{status // 100}xx" if status else "none")
