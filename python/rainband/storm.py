"""Storm's multilang API, for components that say `import storm`."""

from __future__ import annotations

import sys
from functools import partial
from threading import get_ident

from . import bolt, spout, tuples
from ._task_ids import HeldEmit
from ._values import encode_row
from .component import LEVELS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from .context import Context

__all__ = [
    "BasicBolt",
    "Bolt",
    "Spout",
    "Tuple",
    "ack",
    "emit",
    "emitBolt",
    "emitDirect",
    "emitSpout",
    "fail",
    "log",
    "logDebug",
    "logError",
    "logInfo",
    "logTrace",
    "logWarn",
    "reportError",
    "rpcMetrics",
    "sync",
]

_TICK_ID = "tick"


class Tuple:
    """One input, or a tick."""

    def __init__(self, id: str, component: str, stream: str, task: int, values: list[Any]) -> None:
        self.id = id
        self.component = component
        self.stream = stream
        self.task = task
        self.values = values

    def is_heartbeat_tuple(self) -> bool:
        """Tell whether this is a heartbeat, which the batched protocol never sends."""
        return self.stream == "__heartbeat"

    def __repr__(self) -> str:
        return f"<Tuple {self.values!r} from {self.component}/{self.stream}>"


class Bolt:
    """A bolt that anchors, acks and fails by hand."""

    def initialize(self, stormconf: dict[str, Any], context: dict[str, Any]) -> None:
        """Prepare, once."""

    def process(self, tuple: Tuple) -> None:
        """Handle a tuple or a tick."""

    def run(self) -> None:
        """Serve the worker."""
        _run(_BoltAdapter(self))


class BasicBolt(Bolt):
    """A bolt whose emits are anchored to the tuple in hand, which returning acks."""


class Spout:
    """A spout. Unless it defines `fail`, the worker replays its failed tuples."""

    def initialize(self, conf: dict[str, Any], context: dict[str, Any]) -> None:
        """Prepare, once."""

    def activate(self) -> None:
        """Hear that tuples are wanted."""

    def deactivate(self) -> None:
        """Hear that tuples are not wanted for now."""

    def ack(self, id: Any) -> None:
        """Hear that a tuple was fully processed."""

    def fail(self, id: Any) -> None:
        """Hear that a tuple failed."""

    def nextTuple(self) -> None:
        """Emit what is ready."""

    def run(self) -> None:
        """Serve the worker."""
        _run(_SpoutAdapter(self))


class _Input(Tuple):
    """A Tuple that is quick to make: all but its values is looked up when it is wanted."""

    __init__ = object.__init__
    _inner: tuples.Tuple

    def __getattr__(self, name: str) -> object:
        if name not in ("id", "component", "stream", "task"):
            raise AttributeError(name)
        return str(self._inner.id) if name == "id" else getattr(self._inner, name)


class _Adapter:
    """Stands between a Storm component and the SDK. A process has one."""

    def __init__(self, send: Callable[[bytes, Any, Any, Any, bool], list[int] | None]) -> None:
        self.send = send
        self.held = HeldEmit(send)
        self.thread = get_ident()
        self.in_turn: int | None = None  # that thread, while it is in user code

    def take_turn(self, hook: Callable[..., object], *args: object) -> None:
        self.in_turn = self.thread
        try:
            hook(*args)
        finally:
            self.in_turn = None
            self.held.release()

    def release(self) -> None:
        if self.in_turn == get_ident():
            self.held.release()


class _BoltAdapter(_Adapter, bolt.Bolt):
    def __init__(self, user: Bolt) -> None:
        self._user = user
        self._tuple: Tuple | None = None
        self.auto_ack = isinstance(user, BasicBolt)

    def initialize(self, conf: dict[str, Any], context: Context) -> None:
        if conf["rainband.batch"]["concurrency"] > 1:
            raise ValueError("Storm's API handles one tuple at a time: use tasks, not concurrency")
        self.outbox = self._rainband_find_outbox()
        super().__init__(self.outbox.emit)
        self._user.initialize(conf, context.raw)

    def process(self, tup: tuples.Tuple) -> None:
        """Do as `take_turn` does, without the cost of calling it."""
        self._tuple = wrapped = _Input()
        wrapped._inner = tup
        wrapped.values = tup.values
        self.in_turn = self.thread
        try:
            self._user.process(wrapped)
        finally:
            self.in_turn = None
            if self.held.emit is not None:
                self.held.release()

    def process_tick(self) -> None:
        secs = self.conf.get("topology.tick.tuple.freq.secs")
        self._tuple = None
        self.take_turn(self._user.process, Tuple(_TICK_ID, "__system", "__tick", -1, [secs]))

    def anchor_ids(self, anchors: Iterable[Tuple] | None) -> list[int] | None:
        """Return the ids to anchor to, or None for the SDK's own choice: the tuple in hand."""
        if anchors == [self._tuple] and self.in_turn == get_ident():
            return None
        return [number for tup in anchors or () for number in _ids(tup)]


class _SpoutAdapter(_Adapter, spout.Spout):
    def __init__(self, user: Spout) -> None:
        self._user = user
        for name in ("ack", "fail", "activate", "deactivate"):
            hook = getattr(user, name)
            if getattr(hook, "__func__", hook) is not getattr(Spout, name):
                setattr(self, name, partial(self.take_turn, hook))

    def initialize(self, conf: dict[str, Any], context: Context) -> None:
        self.runner = self._rainband_spout_runner()
        super().__init__(self.runner.emit)
        self.take_turn(self._user.initialize, conf, context.raw)

    def next_tuple(self) -> None:
        self.take_turn(self._user.nextTuple)


_running: _BoltAdapter | _SpoutAdapter


def _run(adapter: _BoltAdapter | _SpoutAdapter) -> None:
    global _running  # noqa: PLW0603 - Storm's functions take no component
    _running = adapter
    adapter.run()


def emit(
    tup: Sequence[Any], stream: str | None = None, anchors: Any = None, directTask: int | None = None, id: object = None
) -> list[int]:
    """Emit a tuple, and return the tasks that get it. A spout's third argument is its id."""
    adapter = _running
    link: object
    if isinstance(adapter, _BoltAdapter):
        text, link = encode_row(tup), None if adapter.auto_ack else adapter.anchor_ids(anchors)
    else:
        text, link = adapter.runner.encode(tup), anchors if id is None else id
    if adapter.in_turn != get_ident():
        return adapter.send(text, stream, directTask or None, link, True) or []
    held = adapter.held
    held.release()
    held.emit = text, stream, directTask or None, link
    return held.ids


emitBolt = emitSpout = emit


def emitDirect(task: int, *args: Any, **keys: Any) -> None:
    """Emit to one task."""
    emit(*args, **{**keys, "directTask": task})


def ack(tup: Tuple) -> None:
    """Ack a tuple."""
    adapter = _running_bolt()
    if not adapter.auto_ack:
        adapter.release()
        adapter.outbox.ack(_ids(tup))


def fail(tup: Tuple) -> None:
    """Fail a tuple."""
    adapter = _running_bolt()
    adapter.release()
    adapter.outbox.refuse("fail", _ids(tup), "failed by the bolt")


def sync() -> None:
    """Show that a long piece of work is still going."""
    if isinstance(_running, _BoltAdapter):
        _running.extend()


def reportError(msg: object) -> None:
    """Record an error of this component."""
    _running.report_error(msg)


def rpcMetrics(name: str, params: float | None) -> None:
    """Add `params`, or 1, to a counter."""
    _running.metrics.count(name, 1 if params is None else params)


def log(msg: object, level: int = 2) -> None:
    """Log at a level from 0, trace, to 4, error."""
    if "_running" in globals():
        _running.log(msg, LEVELS[level] if level in range(len(LEVELS)) else "info")
    else:
        sys.stderr.write(f"{msg}\n")


logTrace, logDebug, logInfo, logWarn, logError = (partial(log, level=level) for level in range(5))


def _ids(tup: Tuple) -> list[int]:
    if isinstance(tup, _Input):
        return [tup._inner.id]
    return [] if tup.id == _TICK_ID else [int(tup.id)]


def _running_bolt() -> _BoltAdapter:
    if not isinstance(_running, _BoltAdapter):
        raise TypeError("only a bolt may anchor, ack or fail")
    return _running
