"""A log handler that never waits for its reader."""

import logging
import os
import threading
from collections import deque

from prometheus_client import Counter

MAX_WAITING = 1 << 20
"""In bytes."""
FLUSH_FOR = 1
"""In seconds: how long an ending process waits for its last lines."""

_DROPPED = Counter("adapter_dropped_log_lines", "Log lines that were dropped because nobody read the log.")


class QueuedHandler(logging.Handler):
    """It writes straight to the descriptor, since a thread that is stuck inside sys.stderr would hold its lock."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._lines: deque[bytes] = deque()
        self._waiting = self._dropped = 0
        self._changed = threading.Condition(threading.Lock())
        threading.Thread(target=self._write_all, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        try:
            line = self._line(record)
        except Exception:  # As in every handler, a record that cannot be formatted fails no call.
            line = b""
        self.put(line)

    def put(self, line: bytes) -> None:
        with self._changed:
            if not line or self._waiting + len(line) > MAX_WAITING:
                self._dropped += 1
                _DROPPED.inc()
                return
            if self._dropped:
                line, self._dropped = self._line(_gap(self._dropped)) + line, 0
            self._lines.append(line)
            self._waiting += len(line)
            self._changed.notify_all()

    def flush(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting, FLUSH_FOR)

    def _line(self, record: logging.LogRecord) -> bytes:
        return f"{self.format(record)}\n".encode(errors="backslashreplace")

    def _write_all(self) -> None:
        """A line at a time: workers share the stream, and a pipe keeps only short writes whole."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._lines)
                line = rest = self._lines.popleft()
            try:
                while rest:
                    rest = rest[os.write(self._descriptor, rest) :]
            except OSError:
                _DROPPED.inc()
            with self._changed:
                self._waiting -= len(line)
                self._changed.notify_all()


def _gap(lines: int) -> logging.LogRecord:
    said = {"msg": "log lines were dropped here", "fields": {"lines": lines}}
    return logging.makeLogRecord({"name": __name__, "levelname": "WARNING", "levelno": logging.WARNING} | said)
