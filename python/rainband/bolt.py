"""Bolts: components that consume tuples."""

from __future__ import annotations

from ._bolt_runner import BoltRunner
from ._outbox import SHORT_CHARS
from ._values import encode_row
from .component import Component
from .tuples import Tuple, Window

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any, Union

    from ._outbox import Outbox
    from ._runner import Runner
    from ._wire import Message, Wire
    from .component import Outcome
    from .state import State
    from .tuples import Batch

    Inputs = Union[Tuple, Window, Iterable[Tuple]]

_HOOKS = (
    "initialize",
    "process",
    "process_batch",
    "process_window",
    "process_expired",
    "process_tick",
    "finish",
    "close",
)
_CO_COROUTINE = 0x80  # from inspect, which is slow to import


class Bolt(Component):
    """Define `process`, `process_batch` or `process_window`, and call `run`. Any method may be `async`."""

    auto_anchor = True
    """False leaves an emit from `process` untracked, unless it names its `anchors`."""
    auto_ack = True
    """False leaves every tuple open until `ack`, `fail` or `reject`, or until `process` raises."""

    state: State
    """This task's keys, if the topology gives the bolt `state`. It cannot be used in `initialize`."""

    # The only outbox, when calls run one at a time.
    _rainband_outbox: Outbox | None = None

    def process(self, tup: Tuple) -> Outcome:
        """Handle one tuple. Emits are anchored to it; returning acks it; raising fails it."""
        raise NotImplementedError

    def process_batch(self, tups: Batch) -> Outcome:
        """Handle many tuples, in place of `process`. Emits are anchored to all of them."""
        raise NotImplementedError

    def process_window(self, window: Window) -> Outcome:
        """Handle one window, if the topology gives the bolt a `window`. Emits are anchored to it."""
        raise NotImplementedError

    def process_expired(self, key: Any, value: Any) -> Outcome:
        """Hear that a key has outlived the state's `ttl`. It is already gone from `state`."""

    def process_tick(self) -> Outcome:
        """Run every `topology.tick.tuple.freq.secs`."""

    def finish(self) -> Outcome:
        """Run once, when every input has ended."""

    # No parameter is keyword-only, because CPython calls such functions more slowly.
    def emit(
        self,
        values: Sequence[Any],
        stream: str | None = None,
        anchors: Inputs | None = None,
        task: int | None = None,
        need_task_ids: bool = False,
    ) -> list[int] | None:
        """Send a list of values. `task` makes it a direct emit.

        With `need_task_ids` this waits for the worker, and returns the tasks that got the tuple.
        """
        outbox = self._rainband_outbox
        if outbox is None:
            outbox = self._rainband_find_outbox()
        if stream is None and anchors is None and task is None and not need_task_ids:
            if (
                type(values) is list
                and len(values) == 1
                and type(value := values[0]) is str
                and len(value) < SHORT_CHARS
                and (value.isascii() or value.isprintable())  # so it has no lone surrogate
            ):
                if room := outbox.room:
                    outbox.room = room - 1
                    outbox.entries.append(value)  # strings are far cheaper to encode together
                else:
                    outbox.add_short(value)
                return None
            row = encode_row(values)
            outbox.size = size = outbox.size + len(row)
            if size < outbox.limit:
                outbox.entries.append(row)
                return None
        else:
            row = encode_row(values)
        ids = None if anchors is None else _ids(anchors)
        return outbox.emit(row, stream, task, ids, ask=need_task_ids)

    def emit_each(self, values: Iterable[Any], stream: str | None = None, anchors: Inputs | None = None) -> None:
        """Send a tuple of one field for each value. Many strings go much faster than through `emit`."""
        if isinstance(values, (str, bytes, dict)):
            raise TypeError(f"emit_each takes a list of values, not {type(values).__name__}")
        self._rainband_find_outbox().emit_each(list(values), stream, None if anchors is None else _ids(anchors))

    def ack(self, tups: Inputs) -> None:
        """Ack one tuple or several. With `auto_ack` this does nothing: returning acks them."""
        ids = _ids(tups)
        if not self.auto_ack:
            self._rainband_find_outbox().ack(ids)

    def fail(self, tups: Inputs, why: object = "failed by the bolt") -> None:
        """Fail one tuple or several, so that their records are replayed."""
        self._rainband_find_outbox().refuse("fail", _ids(tups), str(why))

    def reject(self, tups: Inputs, why: object) -> None:
        """Dead-letter one tuple or several, without retries."""
        self._rainband_find_outbox().refuse("reject", _ids(tups), str(why))

    def extend(self, tups: Inputs | None = None, secs: float | None = None) -> None:
        """Restart the clock of some tuples, or of the work in hand, for `secs` or the timeout."""
        if secs is not None and not 0 < secs < float("inf"):
            raise ValueError(f"secs must be a positive number, not {secs!r}")
        self._rainband_find_outbox().extend(None if tups is None else _ids(tups), secs)

    def _rainband_find_outbox(self) -> Outbox:
        if self._rainband_outbox is not None:
            return self._rainband_outbox
        if not isinstance(self._rainband_runner, BoltRunner):
            raise self._rainband_not_running()
        return self._rainband_runner.sole_outbox() or self._rainband_runner.find_outbox()

    def _rainband_attach(self, wire: Wire, handshake: Message) -> Runner:
        if any(_is_async(getattr(self, name)) for name in _HOOKS):
            from ._async_runner import AsyncBoltRunner

            return AsyncBoltRunner(self, Bolt, wire, handshake)
        return BoltRunner(self, Bolt, wire, handshake)


def _ids(tups: Inputs) -> list[int]:
    if isinstance(tups, (Tuple, Window)):
        return [tups.id]
    try:
        return [tup.id for tup in tups]
    except (AttributeError, TypeError):
        raise TypeError(f"expected an input tuple or a list of them, not {tups!r:.80}") from None


def _is_async(method: object) -> bool:
    while method is not None:
        code = getattr(method, "__code__", None)
        if code is not None and code.co_flags & _CO_COROUTINE:
            return True
        method = getattr(method, "__wrapped__", None)
    return False
