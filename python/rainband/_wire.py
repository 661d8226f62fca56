"""Framed JSON to and from the host."""

from __future__ import annotations

import json
import threading
from collections import deque

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, BinaryIO

    Message = dict[str, Any]

END = b"\nend\n"
_READ_BYTES = 1 << 19


class HostGone(BaseException):
    """The host closed its end. This is no Exception, so that user code does not swallow it."""


def frame(command: str, **keys: object) -> bytes:
    """Return one message, without the keys that are None."""
    present = {key: value for key, value in keys.items() if value is not None}
    return json.dumps({"command": command, **present}).encode() + END


def emit_frame(keys: str, *tuples: bytes, ask: bool) -> bytes:
    """Return an emit message from JSON text: its keys, each ending in a comma, and the parts of its tuples."""
    asking = '"need_task_ids":true,' if ask else ""
    return b"".join((f'{{"command":"emit",{asking}{keys}"tuples":['.encode(), *tuples, b"]}", END))


def route_keys(stream: str | None, task: int | None) -> str:
    """Return the keys that send an emit to a stream or a task."""
    if stream is not None and not isinstance(stream, str):
        raise TypeError(f"stream must be a name, not {stream!r}; a tuple's values go in one list")
    if task is not None and (type(task) is not int or task < 1):
        raise TypeError(f"task must be a task id, not {task!r}")
    keys = "" if stream is None else f'"stream":{json.dumps(stream)},'
    return keys if task is None else f'{keys}"task":{task},'


class Wire:
    """Any thread may use this. Whichever is waiting does the reading, for itself and the others.

    The reader is unbuffered, so that it returns what has arrived.
    """

    def __init__(self, reader: BinaryIO, writer: BinaryIO) -> None:
        self._reader = reader
        self._unread = bytearray()  # belongs to the thread that is reading
        self._writer = writer
        self._writing = threading.RLock()
        self._taking_call = threading.Lock()
        self._asked = 0
        # _arrived guards the fields below it.
        self._arrived = threading.Condition()
        self._reading = False
        self._calls: deque[Message] = deque()
        self._answers: dict[int, list[int]] = {}
        self._answered = 0

    def write(self, *frames: bytes) -> None:
        """Write whole messages. This blocks while the host holds us back."""
        try:
            with self._writing:
                self._writer.write(b"".join(frames))
                self._writer.flush()
        except BrokenPipeError:
            raise HostGone from None

    def ask(self, emit: bytes) -> list[int]:
        """Write an emit of one tuple that asks for task ids, and return them."""
        with self._writing:
            ticket = self._asked
            self._asked += 1
            self.write(emit)
        self._read_until(lambda: ticket in self._answers)
        return self._answers.pop(ticket)

    def next_call(self) -> Message:
        """Wait for the handshake or a call."""
        with self._taking_call:
            self._read_until(lambda: bool(self._calls))
            return self._calls.popleft()

    def _read_until(self, satisfied: Callable[[], bool]) -> None:
        while True:
            with self._arrived:
                self._arrived.wait_for(lambda: satisfied() or not self._reading)
                if satisfied():
                    return
                self._reading = True
            try:
                self._file(self._read())
            finally:
                with self._arrived:
                    self._reading = False
                    self._arrived.notify_all()

    def _read(self) -> Message:
        unread, searched = self._unread, 0
        while (end := unread.find(b"\n", searched)) < 0 or len(unread) < end + len(END):
            searched = len(unread) if end < 0 else end
            if not (more := self._reader.read(_READ_BYTES)):  # readline looks at one byte at a time
                raise HostGone
            unread += more
        text = str(memoryview(unread)[:end], "utf-8")
        del unread[: end + len(END)]
        message: Message = json.loads(text)
        return message

    def _file(self, message: Message) -> None:
        if message.get("command") == "task_ids":
            self._answers[self._answered] = message["tasks"][0] or []
            self._answered += 1
        else:
            self._calls.append(message)
