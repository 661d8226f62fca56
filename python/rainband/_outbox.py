"""Buffers a bolt's answer to one call at a time.

A call is a series of turns, each one run of user code: a turn for each tuple of a batch, or a
single turn for `process_batch`, a tick or `finish`.
"""

from __future__ import annotations

import threading
from contextlib import suppress
from operator import sub
from time import monotonic

from ._entries import NEW_RECORD, Ack, Emit, Packer, Refusal, anchoring_of, rows_frame
from ._values import check_size, encode_row, encode_strings, join_rows
from ._wire import END, frame, route_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ._bolt_runner import BoltRunner
    from ._entries import Anchoring, Bare, Entry

SHORT_CHARS = 128
"""A string shorter than this may be an entry as it is."""
_SHORT_BYTES = 16  # what one is counted as
_SHORT_MOST_BYTES = 6 * SHORT_CHARS  # with every character escaped
_MOST_ROOM = 256  # CPython allocates no integer up to here
_ENTRY_BYTES = 32  # what an entry costs besides its row
_BYTES_PER_ANCHOR = 128
_JOINED_ROWS = 256


class Outbox:
    """Only the thread that opened a call sends. Other threads append, or send between calls.

    The per-tuple paths use the public fields directly, since a method call would double their cost.
    """

    def __init__(self, runner: BoltRunner) -> None:
        self.entries: list[Entry] = []
        self.ends: list[int] = []
        """For each finished turn that is not yet reported, the length of `entries` at its end."""
        self.size = 0
        self.limit = 0
        """While `size` stays below this, a bare row may be appended without calling `emit`."""
        self.room = 0
        """How many short strings may be appended without counting their size."""
        self.due = False
        """Set by a timer. It asks for `report_progress` after the turn, and saves a clock read."""
        self._runner = runner
        self._lock = threading.RLock()  # held to open, close or send between calls
        self._routes = runner.routes
        self._usual = runner.routes[None, None]
        self._bare = True  # whether every entry is a bare row
        self._call: int | None = None
        self._owner = 0
        self._hold_bytes = 0
        self._inputs = range(0)
        self._turn_each = False
        self._reported = 0
        self._written_at = 0.0

    def open(self, call: int, inputs: range, *, turn_each: bool) -> None:
        """Begin a call on these inputs, with one turn for each or one for all."""
        with self._lock:
            if self.entries:
                self.flush()
            self._call, self._inputs, self._turn_each = call, inputs, turn_each
            self._owner = threading.get_ident()
            self._reported = 0
            self._written_at = monotonic()
            self._hold_bytes = self._runner.hold_bytes
            if self._hold_bytes and not turn_each:  # each message names every input, so it should carry plenty
                worthwhile = min(_BYTES_PER_ANCHOR * len(inputs), self._runner.max_bytes // 16)
                self._hold_bytes = max(self._hold_bytes, worthwhile)
            self.limit = self._hold_bytes if inputs else 0

    def close(self, error: str | None = None) -> None:
        """End the call."""
        with self._lock:
            self.limit = self.room = 0
            if error is None:
                done = f'{{"command":"done","call":{self._call}}}'.encode() + END
            else:
                done = frame("done", call=self._call, error=error)
            self._send(len(self.entries), self._runner.state_frames() + done)
            self._call, self._inputs, self._turn_each = None, range(0), False

    def in_hand(self) -> range:
        """Return the inputs of the current turn."""
        if not self._turn_each:
            return self._inputs
        turn = self._reported + len(self.ends)
        return self._inputs[turn : turn + 1]

    def add_short(self, value: str) -> None:
        """Add a short string, and make `room` for more."""
        self._runner.check_serving()
        self._add(value, len(value))
        if self.size < self.limit and self._owner == threading.get_ident():
            fit = self._runner.max_bytes // 2 // _SHORT_MOST_BYTES - len(self.entries)
            self.room = max(min(fit, _MOST_ROOM), 0)
            self.size += self.room * _SHORT_BYTES

    def emit(
        self, row: bytes, stream: str | None, task: int | None, anchors: list[int] | None, ask: bool
    ) -> list[int] | None:
        """Add any emit. With `ask`, send it and return the tasks that got it."""
        size = self.size + len(row)
        if stream is None and anchors is None and task is None and not ask and size < self.limit:
            self.size = size
            self.entries.append(row)
            return None
        self._runner.check_serving()
        try:
            route = self._routes[stream, task]
        except TypeError:  # one of them is unhashable, which says less than this does
            route_keys(stream, task)
            raise
        entry = row if route is self._usual and anchors is None else Emit(row, route, anchors, 1)
        if not ask and size < self.limit and self._owner == threading.get_ident():  # nobody else can be sending
            self._bare = False
            self.size = size + _ENTRY_BYTES
            self.entries.append(entry)
            return None
        if not ask and len(row) < self._runner.buffer_bytes:
            self._add(entry, len(row))
            return None
        check_size(row, self._runner.max_bytes)
        with self._lock:
            if self._may_send():
                self.flush()
            packer = Packer(self._usual, ask=ask)
            packer.add([entry], self._anchoring(self.in_hand()))
            if ask:
                return self._runner.wire.ask(packer.frames())
            self._runner.wire.write(packer.frames())
            return None

    def emit_each(self, values: list[object], stream: str | None, anchors: list[int] | None) -> None:
        """Add a tuple for each value."""
        self._runner.check_serving()
        route = self._routes[stream, None]
        for start in range(0, len(values), _JOINED_ROWS):
            some = values[start : start + _JOINED_ROWS]
            with suppress(TypeError, UnicodeEncodeError):
                if len(rows := encode_strings(some)) < self._runner.buffer_bytes:
                    self._add(Emit(rows, route, anchors, len(some)), len(rows))
                    continue
            for value in some:
                self.emit(encode_row([value]), stream, None, anchors, ask=False)

    def ack(self, ids: list[int]) -> None:
        """Add an ack."""
        if self.size < self.limit and self._owner == threading.get_ident():  # nobody else can be sending
            self._bare = False
            self.size += len(ids)
            self.entries.append(Ack(ids))
        else:
            self._add(Ack(ids), len(ids))

    def refuse(self, command: str, ids: list[int], why: str) -> None:
        """Add a fail or a reject."""
        if ids:
            self._add(Refusal(command, ids, why), len(why))

    def extend(self, ids: list[int] | None, secs: float | None) -> None:
        """Ask at once for more time."""
        ids = list(self.in_hand()) if ids is None else ids
        if self._call is not None and self._may_send():
            self._send_finished()
        if ids:
            self._runner.wire.write(frame("extend", ids=ids, secs=secs))

    def fail_turn(self, error: str) -> None:
        """Drop the unsent emits of a turn that raised, and fail the inputs that it left open.

        An emit stays if an ack came after it or another input is among its anchors: those inputs
        will not be replayed to make up for it.
        """
        inputs = self.in_hand()
        start, stop = self.ends[-1] if self.ends else 0, len(self.entries)
        kept: list[Entry] = []
        settled: set[int] = set()
        acked = False
        for entry in reversed(self.entries[start:stop]):
            if isinstance(entry, (Ack, Refusal)):
                settled.update(entry.ids)
                acked = acked or isinstance(entry, Ack)
            elif not acked and not _anchored_outside(entry, inputs):
                continue
            kept.append(entry)
        self.entries[start:stop] = reversed(kept)
        failed = [number for number in inputs if number not in settled]
        if failed:
            self.refuse("fail", failed, error)
        elif inputs:
            self._runner.wire.write(frame("error", msg=error))

    def report_progress(self) -> None:
        """Between turns, tell the host how far we are if it has not heard for a while."""
        self.due = False
        if self._overdue():
            self._send_finished()

    def flush(self) -> None:
        """Send everything, even from the current turn."""
        self._send(len(self.entries), self._progress())

    def _add(self, entry: Entry, size: int) -> None:
        with self._lock:
            self._bare = self._bare and isinstance(entry, (bytes, str))
            self.entries.append(entry)
            self.size += size + _ENTRY_BYTES
            full = self.size >= self._hold_bytes
            if self._call is None:
                self.flush()
            elif (full or (not self._inputs and self._overdue())) and self._may_send():
                if self.ends and self.ends[-1]:
                    self._send_finished()  # the current turn may yet fail, so its emits wait
                else:
                    self.flush()

    def _may_send(self) -> bool:
        return self._call is None or self._owner == threading.get_ident()

    def _overdue(self) -> bool:
        return monotonic() - self._written_at >= self._runner.progress_secs

    def _progress(self) -> bytes:
        if self._call is None or (self._inputs and not self.ends):
            return b""
        return frame("progress", call=self._call, count=self._reported + len(self.ends))

    def _send_finished(self) -> None:
        self._send(self.ends[-1] if self.ends else 0, self._progress())

    def _send(self, count: int, last: bytes) -> None:
        """Write the first `count` entries, which take in every finished turn, and then `last`."""
        with self._lock:
            frames = b""
            if count:
                ends = self.ends if self.ends[-1:] == [count] else [*self.ends, count]
                frames = self._pack_to_fit(self.entries[:count], ends, self._reported)
                del self.entries[:count]
            if count or not self.entries:  # or a turn that keeps calling `extend` would never fill the outbox
                self.size = 0
            self._reported += len(self.ends)
            self.ends.clear()
            self._bare = self._bare or all(isinstance(entry, (bytes, str)) for entry in self.entries)
            self._runner.wire.write(frames, self._runner.metrics.take_frames(), last)
            self._written_at = monotonic()

    def _pack_to_fit(self, entries: list[Entry], ends: list[int], first_turn: int) -> bytes:
        """Halve the entries while their messages may be too long. Other threads add without a bound."""
        frames = self._pack(entries, ends, first_turn)
        if len(frames) <= self._runner.max_bytes or len(entries) == 1:
            return frames
        half = len(entries) // 2
        whole = sum(end < half for end in ends)
        head = self._pack_to_fit(entries[:half], [*ends[:whole], half], first_turn)
        return head + self._pack_to_fit(entries[half:], [end - half for end in ends[whole:]], first_turn + whole)

    def _pack(self, entries: list[Entry], ends: list[int], first_turn: int) -> bytes:
        """Return the messages for the entries of consecutive turns, which end at these places."""
        starts = [0, *ends]
        rows: list[Bare] = entries  # type: ignore[assignment]  # true while bare
        within_call = first_turn + len(ends) <= len(self._inputs)  # another thread may emit after the last turn
        if self._bare and self._turn_each and self._runner.auto_anchor and within_call:
            first = self._inputs.start + first_turn
            one_each = len(ends) == len(rows) and ends == list(range(1, len(rows) + 1))
            counts = f"[{'1,' * (len(rows) - 1)}1]" if one_each else list(map(sub, ends, starts))
            keys = f'"first":{first},"counts":{counts},'
            return rows_frame(keys, rows, ask=False)
        packer = Packer(self._usual, ask=False)
        if self._bare and not self._turn_each:
            packer.add_rows(join_rows(rows), len(rows), self._usual, self._anchoring(self._inputs))
            return packer.frames()
        if set(map(type, entries)) == {Ack}:  # their turns make no difference
            packer.add(entries, NEW_RECORD)
            return packer.frames()
        for turn, (start, end) in enumerate(zip(starts, ends), first_turn):
            if start < end:
                inputs = self._inputs[turn : turn + 1] if self._turn_each else self._inputs
                packer.add(entries[start:end], self._anchoring(inputs))
        return packer.frames()

    def _anchoring(self, inputs: Sequence[int]) -> Anchoring:
        if not inputs:
            return NEW_RECORD
        return anchoring_of(inputs if self._runner.auto_anchor else [])


def _anchored_outside(entry: Bare | Emit, inputs: range) -> bool:
    return isinstance(entry, Emit) and any(each not in inputs for each in entry.anchors or ())
