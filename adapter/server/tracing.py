"""A span for each tool call, and the exporter that OpenTelemetry's own variables ask for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from opentelemetry import trace

from adapter.gateway import telemetry
from adapter.gateway.presence import Presence
from adapter.gateway.tools import RouteTools
from adapter.model.diagnostic import CommandError
from adapter.model.principal import Principal
from adapter.model.result import Result
from adapter.model.route import CALL_TOOLS
from adapter.model.values import JsonObject
from adapter.policy.listing import builtin_named


async def traced_call(
    tools: RouteTools,
    principal: Principal,
    name: str,
    arguments: JsonObject,
    traceparent: str | None,
    client: Presence | None = None,
) -> Result:
    if not telemetry.is_traced(traceparent):
        return await tools.call(principal, name, arguments, client)
    with telemetry.server_span("tools/call", traceparent) as span:
        result = await tools.call(principal, name, arguments, client)
        if span.is_recording():
            tool = str(arguments.get("name")) if name in CALL_TOOLS.values() else name
            if tool in tools.route.tools or builtin_named(tools.route, tool):
                span.update_name(f"tools/call {tool}")
                span.set_attribute("gen_ai.tool.name", tool)
            span.set_attribute("mcp.method.name", "tools/call")
            span.set_attribute("adapter.route", tools.route.name)
            span.set_attribute("adapter.outcome", result.outcome)
            span.set_attribute("adapter.request_id", telemetry.request_id.get())
            span.set_attributes({"error.type": result.failure.code} if result.failure else {})
            span.set_status(trace.StatusCode.ERROR if result.failure else trace.StatusCode.UNSET)
    return result


@contextmanager
def exporting_spans() -> Iterator[None]:
    """Does nothing unless an OTLP endpoint is set."""
    if not (os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")):
        yield
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        raise CommandError('an OTLP endpoint is set, but the extra "otel" is not installed') from None
    name = OTELResourceDetector().detect().attributes.get(SERVICE_NAME, "openapi-mcp-adapter")
    provider = TracerProvider(resource=Resource.create({SERVICE_NAME: name}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    try:
        yield
    finally:
        provider.shutdown()
