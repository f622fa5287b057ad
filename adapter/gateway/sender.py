"""Sends a permitted call, and turns the API's response into the result that the caller may see."""

import time
from collections.abc import Callable, Mapping

from opentelemetry.trace import StatusCode

from adapter.config.fields import parse_size
from adapter.config.settings import Source
from adapter.gateway import telemetry
from adapter.model.binding import HttpResponse
from adapter.model.decision import Allow, Call
from adapter.model.exchange import NoAnswer, NotSent
from adapter.model.result import Failure, Result
from adapter.openapi.response.to_result import to_result
from adapter.upstream.client import Upstreams

OnResponse = Callable[[Call, HttpResponse], None]


class Sender:
    def __init__(self, upstreams: Upstreams, sources: Mapping[str, Source], on_response: OnResponse | None) -> None:
        self._upstreams, self._on_response = upstreams, on_response
        self._result_sizes = {name: parse_size(source.max_result_size) for name, source in sources.items()}

    async def read(self, permit: Allow) -> Result:
        answer = await self.send(permit, None)
        if isinstance(answer, HttpResponse):
            return self.render(permit.call, answer)
        message = f"{permit.call.tool.name} is unavailable: {answer.reason}. Nothing was changed."
        return Result.failed(Failure("unavailable", message), answer.reason)

    async def send(self, permit: Allow, call_id: str | None) -> HttpResponse | NotSent | NoAnswer:
        tool, started = permit.call.tool, time.perf_counter()
        with telemetry.client_span(tool.operation.key) as (span, headers):
            answer = await self._upstreams.send(permit, call_id, headers)
            status = answer.status if isinstance(answer, HttpResponse) else 0
            if span.is_recording():
                span.set_attributes({"adapter.source": tool.source, "http.response.status_code": status})
                span.set_status(StatusCode.UNSET if 0 < status < 400 else StatusCode.ERROR)
        label = f"{status // 100}xx" if status else "none"
        telemetry.UPSTREAM_SECONDS.labels(tool.source, label).observe(time.perf_counter() - started)
        return answer

    def render(self, call: Call, response: HttpResponse) -> Result:
        if self._on_response:
            self._on_response(call, response)
        return to_result(response, call.tool, self._result_sizes[call.tool.source])
