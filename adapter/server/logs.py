"""The log: one JSON object a line on stderr, or plain text on a terminal."""

import logging
import os
import stat
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Literal

from adapter.gateway import telemetry
from adapter.gateway.call_log import CALL_LOG
from adapter.model.values import JsonObject
from adapter.server.http import dump_json
from adapter.server.log_queue import QueuedHandler

LogLevel = Literal["debug", "info", "warning", "error"]
LogFormat = Literal["json", "text"]
_Write = Callable[[bytes], object]


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _json_line(record.created, record.levelname.lower(), record.getMessage(), _fields(record)).decode()


def _json_line(at: float, level: str, message: str, fields: JsonObject) -> bytes:
    stamp = f"{_second(int(at))}.{int(at % 1 * 1000):03d}Z"
    return dump_json({"time": stamp, "level": level, "message": message, **fields})


@lru_cache(maxsize=1)
def _second(since_epoch: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(since_epoch))


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={_word(value)}" for name, value in _fields(record).items())
        message = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in record.getMessage())
        return " ".join([self.formatTime(record, "%H:%M:%S"), record.levelname.lower(), message, *fields])


def _word(value: object) -> str:
    return value if isinstance(value, str) and value.isprintable() and " " not in value else repr(value)


def _with_request_id(fields: JsonObject) -> JsonObject:
    request_id = telemetry.request_id.get()
    return fields | {"request_id": request_id} if request_id else fields


def _fields(record: logging.LogRecord) -> JsonObject:
    fields = _with_request_id(dict(getattr(record, "fields", ())))
    if record.exc_info and record.exc_info[0]:
        # An exception's own message may quote an argument or a secret, so only its type and place are logged.
        frames = traceback.extract_tb(record.exc_info[2])
        fields |= {"exception": record.exc_info[0].__name__, "stack": [f"{f.filename}:{f.lineno}" for f in frames]}
    return fields


def _destination() -> tuple[logging.Handler, _Write | None]:
    """A file takes each line at once, so it has them all after a crash. Anything else has a reader, who may stall."""
    try:
        descriptor = sys.stderr.fileno()
        is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
    except OSError:  # A stream in memory has no descriptor.
        return logging.StreamHandler(sys.stderr), None
    if is_file:
        return logging.StreamHandler(sys.stderr), partial(os.write, descriptor)
    queue = QueuedHandler(descriptor)
    return queue, queue.put


def _write_call(write: _Write, message: str, fields: JsonObject) -> None:
    line = _json_line(time.time(), "info", message, _with_request_id(fields))
    with suppress(OSError):  # As in every handler, a full disk fails no call.
        write(line + b"\n")


def configure_logs(level: LogLevel, form: LogFormat) -> None:
    handler, write = _destination()
    CALL_LOG.shortcut = partial(_write_call, write) if write and form == "json" else None
    handler.setFormatter(_JsonFormatter() if form == "json" else _TextFormatter())
    # Below warning, libraries log URLs and arguments, so `level` is for the adapter's own lines.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("adapter").setLevel(level.upper())
    os.environ["FASTMCP_LOG_ENABLED"] = "false"  # Or importing it would give it a handler and a format of its own.
    # Neither format shows these, and finding them is most of the cost of a line.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None
