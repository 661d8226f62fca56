"""What a bolt has yet to send, and how that becomes the fewest messages that keep its order."""

from __future__ import annotations

from ._values import join_rows
from ._wire import emit_frame, frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Union

    # A bare row goes to the default stream, anchored as its turn says. A string stands for the row of that value.
    Bare = Union[bytes, str]
    Entry = Union[Bare, "Emit", "Ack", "Refusal"]
    # The one input that a tuple is anchored to, or else the message's key for its anchors.
    Anchoring = Union[int, str]

NEW_RECORD = ""
_MAX_GAP = 64  # of inputs without emits inside one message, which each cost a zero


class Emit:
    """A row with a stream, a task or anchors of its own, or `count` rows with `],[` between them."""

    __slots__ = ("anchors", "count", "route", "row")

    def __init__(self, row: bytes, route: str, anchors: list[int] | None, count: int) -> None:
        self.row = row
        self.route = route
        self.anchors = anchors
        self.count = count


class Ack:
    """Inputs that the bolt acked itself."""

    __slots__ = ("ids",)

    def __init__(self, ids: list[int]) -> None:
        self.ids = ids


class Refusal:
    """Inputs that failed or were rejected."""

    __slots__ = ("frame", "ids")

    def __init__(self, command: str, ids: Sequence[int], why: str) -> None:
        self.ids = ids
        self.frame = frame(command, ids=list(ids), error=why)


def anchoring_of(ids: Sequence[int]) -> Anchoring:
    """Return the anchoring to all of these inputs."""
    return ids[0] if len(ids) == 1 else f'"anchors":{list(ids)},'


def rows_frame(keys: str, rows: list[Bare], *, ask: bool) -> bytes:
    """Return the message that emits these rows."""
    return emit_frame(keys, b"[", join_rows(rows), b"]", ask=ask)


class Packer:
    """Joins neighbouring emits that take the same route. Acks wait for the emits around them."""

    def __init__(self, *, ask: bool) -> None:
        self._ask = ask
        self._frames: list[bytes] = []
        self._acks: list[int] = []
        # The emit message being built:
        self._rows: list[Bare] = []
        self._route = ""
        self._anchoring: Anchoring = NEW_RECORD
        self._counts: list[int] = []

    def add(self, entries: list[Entry], anchoring: Anchoring) -> None:
        """Take the entries of one turn, whose emits are by default anchored in this way."""
        for entry in entries:
            if isinstance(entry, (bytes, str)):
                self.add_rows(entry, 1, "", anchoring)
            elif isinstance(entry, Emit):
                own = anchoring if entry.anchors is None else anchoring_of(entry.anchors)
                self.add_rows(entry.row, entry.count, entry.route, own)
            elif isinstance(entry, Ack):
                self._acks += entry.ids
            else:
                self._end_emit_and_acks()
                self._frames.append(entry.frame)

    def frames(self) -> bytes:
        """Return all the messages."""
        self._end_emit_and_acks()
        return b"".join(self._frames)

    def add_rows(self, rows: Bare, count: int, route: str, anchoring: Anchoring) -> None:
        """Take `count` rows with `],[` between them."""
        last = self._anchoring
        if route != self._route:
            self._end_emit()
        elif anchoring != last and self._rows:
            if isinstance(anchoring, int) and isinstance(last, int) and 0 < anchoring - last <= _MAX_GAP:
                self._counts += [0] * (anchoring - last)
            else:
                self._end_emit()
        if not self._rows:
            self._route = route
            self._counts = [0]
        self._anchoring = anchoring
        self._counts[-1] += count
        self._rows.append(rows)

    def _end_emit(self) -> None:
        if not self._rows:
            return
        anchors = self._anchoring
        if isinstance(anchors, int):
            anchors = f'"first":{anchors + 1 - len(self._counts)},"counts":{self._counts},'
        self._frames.append(rows_frame(self._route + anchors, self._rows, ask=self._ask))
        self._rows = []

    def _end_emit_and_acks(self) -> None:
        self._end_emit()
        if self._acks:
            self._frames.append(frame("ack", ids=self._acks))
            self._acks = []
