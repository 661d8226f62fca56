"""What a bolt has yet to send, and how that becomes the fewest messages that keep its order."""

from __future__ import annotations

from ._values import join_rows
from ._wire import emit_frame, frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Union

    from ._routes import Route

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

    def __init__(self, row: bytes, route: Route, anchors: list[int] | None, count: int) -> None:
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


class _Message:
    """An emit message that is being built."""

    __slots__ = ("anchoring", "counts", "rows")

    def __init__(self, anchoring: Anchoring) -> None:
        self.anchoring = anchoring  # of its last row
        self.counts = [0]
        self.rows: list[Bare] = []


class Packer:
    """Joins emits that take the same route, keeping their order for each receiver. Acks wait for the emits."""

    def __init__(self, usual: Route, *, ask: bool) -> None:
        self._usual = usual
        self._ask = ask
        self._frames: list[bytes] = []
        self._acks: list[int] = []
        self._open: dict[Route, _Message] = {}  # no two of these routes share a receiver
        self._latest: dict[int, Route] = {}  # by receiver

    def add(self, entries: list[Entry], anchoring: Anchoring) -> None:
        """Take the entries of one turn, whose emits are by default anchored in this way."""
        for entry in entries:
            if isinstance(entry, Emit):
                own = anchoring if entry.anchors is None else anchoring_of(entry.anchors)
                self.add_rows(entry.row, entry.count, entry.route, own)
            elif isinstance(entry, Ack):
                self._acks += entry.ids
            elif isinstance(entry, Refusal):
                self._end_emits_and_acks()
                self._frames.append(entry.frame)
            else:
                self.add_rows(entry, 1, self._usual, anchoring)

    def frames(self) -> bytes:
        """Return all the messages."""
        self._end_emits_and_acks()
        return b"".join(self._frames)

    def add_rows(self, rows: Bare, count: int, route: Route, anchoring: Anchoring) -> None:
        """Take `count` rows with `],[` between them."""
        message = self._open.get(route)
        if message is None:
            message = self._begin(route, anchoring)
        elif anchoring != (last := message.anchoring):
            if type(anchoring) is int and type(last) is int and 0 < anchoring - last <= _MAX_GAP:
                message.counts += [0] * (anchoring - last)
                message.anchoring = anchoring
            else:
                message = self._begin(route, anchoring)
        message.counts[-1] += count
        message.rows.append(rows)

    def _begin(self, route: Route, anchoring: Anchoring) -> _Message:
        self._end(route)
        for receiver in route.receivers:
            if (earlier := self._latest.get(receiver)) is not route:
                self._latest[receiver] = route
                if earlier is not None:
                    self._end(earlier)
        message = self._open[route] = _Message(anchoring)
        return message

    def _end(self, route: Route) -> None:
        if (message := self._open.pop(route, None)) is None:
            return
        anchors = message.anchoring
        if isinstance(anchors, int):
            anchors = f'"first":{anchors + 1 - len(message.counts)},"counts":{message.counts},'
        self._frames.append(rows_frame(route.keys + anchors, message.rows, ask=self._ask))

    def _end_emits_and_acks(self) -> None:
        for route in list(self._open):
            self._end(route)
        if self._acks:
            self._frames.append(frame("ack", ids=self._acks))
            self._acks = []
