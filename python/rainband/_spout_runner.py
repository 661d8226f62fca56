"""Runs a spout."""

from __future__ import annotations

import json
import os
import threading
from itertools import groupby
from operator import itemgetter
from time import monotonic

from ._runner import Runner, describe, refuse_lazy
from ._saved import saved_text
from ._values import UnsendableError, check_size, encode_row
from ._wire import END, emit_frame, frame, route_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from ._wire import Message, Wire
    from .spout import Spout

_TURN_SECS = 0.005
_ENTRY_BYTES = 4  # what a tuple costs besides its text


class RecordIds:
    """Integers and plain strings travel as they are. Any other id waits here, behind a handle."""

    def __init__(self, *, keep: bool) -> None:
        self.keep = keep
        """False if no id will come back, so that holding one would leak it."""
        self._life = os.urandom(4).hex()  # keeps these handles apart from an earlier child's
        self._issued = 0
        self._held: dict[str, object] = {}

    def send(self, record_id: object) -> object:
        """Return the JSON value that stands for an id."""
        if record_id is None or type(record_id) is int:
            return record_id
        if type(record_id) is str and record_id.isprintable():  # so it has no lone surrogate
            return record_id
        self._issued += 1
        handle = f"{self._life}-{self._issued}"
        if self.keep:
            self._held[handle] = record_id
        return [handle]

    def peek(self, sent: object) -> object:
        """Return the id that a value stands for, and keep it."""
        return self._held.get(sent[0]) if isinstance(sent, list) else sent

    def deliver(self, sent_ids: Iterable[object], hook: Callable[[object], object]) -> None:
        """Call the hook with the id that each of these values stands for."""
        for sent in sent_ids:
            record_id = self._held.pop(sent[0], None) if isinstance(sent, list) else sent
            if record_id is not None and (result := hook(record_id)) is not None:
                refuse_lazy(result)


class SpoutRunner(Runner):
    """Answers next, activate and deactivate calls. Any thread may emit."""

    role = "spout"

    def __init__(self, spout: Spout, base: type[Spout], wire: Wire, handshake: Message) -> None:
        super().__init__(spout, wire, handshake)
        if not self.overrides(base, "next_tuple"):
            raise TypeError(f"{type(spout).__name__} must define next_tuple")
        self._resumable = self.overrides(base, "position") and callable(spout.position)  # it may be a plain field
        if self._resumable != self.overrides(base, "seek"):
            raise TypeError(f"{type(spout).__name__} must define both position and seek, or neither")
        self.ended = False
        self._retrying = False  # since a `fail`, which may have left a record for next_tuple
        self._spout = spout
        self._hears_fails = self.overrides(base, "fail")
        # Acks also release the ids that were held for `fail`.
        self._hears_acks = self._hears_fails or self.overrides(base, "ack")
        self.ids = RecordIds(keep=self._hears_acks)
        self._lock = threading.RLock()  # guards the fields below
        self._answered_handshake = False
        self._emitted = 0
        self._size = 0
        self._pending: list[tuple[str, bytes, object]] = []  # route, tuple and id

    def initialize(self) -> None:
        super().initialize()
        if self._resumable and "position" in self.offer:
            self.invoke(self._spout.seek, self.offer["position"])

    def start(self) -> None:
        super().start()
        self._answered_handshake = True

    def traits(self) -> dict[str, bool]:
        return {"ack": self._hears_acks, "fail": self._hears_fails, "resumable": self._resumable}

    def handle(self, call: Message) -> None:
        if call["command"] == "position":
            self.flush(f'{{"command":"done","call":{call["call"]},"position":{self._position()}}}'.encode() + END)
            return
        if call["command"] == "next":
            self.ids.deliver(call.get("acks") or (), self._spout.ack)
            self.ids.deliver(call.get("fails") or (), self._spout.fail)
            self._retrying = self._retrying or bool(call.get("fails"))
            self._ask_for_tuples(call["max"])
        else:
            hooks = {"activate": self._spout.activate, "deactivate": self._spout.deactivate}
            self.invoke(hooks[call["command"]])
        self.flush(frame("done", call=call["call"], end=self._exhausted() or None))

    def emit(self, text: bytes, stream: str | None, task: int | None, record_id: object, ask: bool) -> list[int] | None:
        """Buffer an encoded tuple. With `ask`, send it and return the tasks that got it."""
        route = "" if stream is None and task is None else route_keys(stream, task)
        with self._lock:
            if ask and not self._answered_handshake:
                raise RuntimeError("a spout cannot ask for task ids in initialize")
            self._size += len(text) + _ENTRY_BYTES
            if self._answered_handshake and (ask or self._size >= self.buffer_bytes):
                self.flush()
                self._size = len(text)
            self._pending.append((route, text, self.ids.send(record_id)))
            self._emitted += 1
            return self.wire.ask(self._take_frames(ask=True)) if ask else None

    def flush(self, last: bytes = b"") -> None:
        """Send the buffered tuples, and then `last`."""
        with self._lock:
            self.wire.write(self._take_frames(ask=False), self.metrics.take_frames(), last)

    def _take_frames(self, *, ask: bool) -> bytes:
        frames = []
        for route, run in groupby(self._pending, itemgetter(0)):
            _, tuples, ids = zip(*run)
            frames.append(emit_frame(f'{route}"ids":{json.dumps(ids)},', b",".join(tuples), ask=ask))
        self._pending, self._size = [], 0
        return b"".join(frames)

    def encode(self, values: object) -> bytes:
        """Return the JSON text of a tuple."""
        try:
            row = encode_row(values)
            if len(row) >= self.buffer_bytes:
                check_size(row, self.max_bytes)
        except UnsendableError as error:
            # Raising would restart the spout, only to meet the same record again. A description
            # is no tuple, so the worker dead-letters it in the record's place.
            self.wire.write(frame("error", msg=describe(error)))
            return json.dumps(f"{error}: {values!a}"[: self.buffer_bytes]).encode()
        return b"[" + row + b"]"

    def _position(self) -> str:
        position = self._spout.position()
        try:
            return saved_text(position).decode()
        except ValueError as error:
            raise ValueError(f"cannot save the position {position!a:.200}: {error}") from None

    def _exhausted(self) -> bool:
        return self.ended and not self._retrying

    def _ask_for_tuples(self, wanted: int) -> None:
        next_tuple: Callable[[], object] = self._spout.next_tuple
        enough, deadline = self._emitted + wanted, monotonic() + _TURN_SECS
        while (before := self._emitted) < enough and not self._exhausted():
            if (result := next_tuple()) is not None:
                refuse_lazy(result)
            self._retrying = self._retrying and self._emitted > before
            if self._emitted == before or monotonic() >= deadline:
                break
