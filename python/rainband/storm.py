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
        _BoltAdapter(self).run()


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
        _SpoutAdapter(self).run()


class _Adapter:
    """Stands between a Storm component and the SDK. A process has one."""

    running: _BoltAdapter | _SpoutAdapter

    def __init__(self, send: Callable[..., list[int] | None]) -> None:
        self._send = send
        self._held = HeldEmit(send)
        self._in_turn: int | None = None  # the thread on which we are calling user code

    def take_turn(self, hook: Callable[..., object], *args: object) -> None:
        self._in_turn = get_ident()
        try:
            hook(*args)
        finally:
            self._in_turn = None
            self._held.release()

    def submit(self, text: str, stream: str | None, link: object, task: int | None) -> list[int]:
        if self._in_turn == get_ident():
            return self._held.hold(text, stream, link, task)
        return self._send(text, stream, link, task, True) or []

    def release(self) -> None:
        if self._in_turn == get_ident():
            self._held.release()


class _BoltAdapter(_Adapter, bolt.Bolt):
    def __init__(self, user: Bolt) -> None:
        super().__init__(self._send_row)
        _Adapter.running = self
        self._user = user
        self._tuple: Tuple | None = None
        self.auto_ack = isinstance(user, BasicBolt)

    def initialize(self, conf: dict[str, Any], context: Context) -> None:
        if conf["rainband.batch"]["concurrency"] > 1:
            raise ValueError("Storm's API handles one tuple at a time: use tasks, not concurrency")
        self._user.initialize(conf, context.raw)

    def process(self, tup: tuples.Tuple) -> None:
        source = tup.source
        self._tuple = Tuple(str(tup.id), source.component, source.stream, source.task, tup.values)
        self.take_turn(self._user.process, self._tuple)

    def process_tick(self) -> None:
        secs = self.conf.get("topology.tick.tuple.freq.secs")
        self._tuple = None
        self.take_turn(self._user.process, Tuple(_TICK_ID, "__system", "__tick", -1, [secs]))

    def anchor_ids(self, anchors: Iterable[Tuple] | None) -> list[int] | None:
        """Return the ids to anchor to, or None for the SDK's own choice: the tuple in hand."""
        if self.auto_ack or (anchors == [self._tuple] and self._in_turn == get_ident()):
            return None
        return [int(tup.id) for tup in anchors or () if tup.id != _TICK_ID]

    def _send_row(
        self, row: str, stream: str | None, anchors: list[int] | None, task: int | None, ask: bool
    ) -> list[int] | None:
        return self._rainband_find_outbox().emit(row, stream, task, anchors, ask=ask)


class _SpoutAdapter(_Adapter, spout.Spout):
    def __init__(self, user: Spout) -> None:
        super().__init__(self._send_text)
        _Adapter.running = self
        self._user = user
        for name in ("ack", "fail", "activate", "deactivate"):
            hook = getattr(user, name)
            if getattr(hook, "__func__", hook) is not getattr(Spout, name):
                setattr(self, name, partial(self.take_turn, hook))

    def initialize(self, conf: dict[str, Any], context: Context) -> None:
        self._user.initialize(conf, context.raw)

    def next_tuple(self) -> None:
        self.take_turn(self._user.nextTuple)

    def _send_text(self, text: str, stream: str | None, id: object, task: int | None, ask: bool) -> list[int] | None:
        return self._rainband_spout_runner().emit(text, id, stream, task, ask=ask)


def emit(*args: Any, **keys: Any) -> list[int]:
    """Emit as `emitBolt` or `emitSpout` does, and return the tasks that get the tuple."""
    if isinstance(_Adapter.running, _BoltAdapter):
        return emitBolt(*args, **keys)
    return emitSpout(*args, **keys)


def emitDirect(task: int, *args: Any, **keys: Any) -> None:
    """Emit to one task."""
    emit(*args, **{**keys, "directTask": task})


def emitBolt(
    tup: Sequence[Any],
    stream: str | None = None,
    anchors: Iterable[Tuple] | None = None,
    directTask: int | None = None,
) -> list[int]:
    """Emit from a bolt."""
    adapter = _running_bolt()
    return adapter.submit(encode_row(tup), stream, adapter.anchor_ids(anchors), directTask or None)


def emitSpout(
    tup: Sequence[Any], stream: str | None = None, id: object = None, directTask: int | None = None
) -> list[int]:
    """Emit from a spout."""
    adapter = _Adapter.running
    if not isinstance(adapter, _SpoutAdapter):
        raise TypeError("only a spout may call emitSpout")
    text = adapter._rainband_spout_runner().encode(tup)
    return adapter.submit(text, stream, id, directTask or None)


def ack(tup: Tuple) -> None:
    """Ack a tuple."""
    adapter = _running_bolt()
    if tup.id != _TICK_ID and not adapter.auto_ack:
        adapter.release()
        adapter._rainband_find_outbox().ack([int(tup.id)])


def fail(tup: Tuple) -> None:
    """Fail a tuple."""
    adapter = _running_bolt()
    if tup.id != _TICK_ID:
        adapter.release()
        adapter._rainband_find_outbox().refuse("fail", [int(tup.id)], "failed by the bolt")


def sync() -> None:
    """Show that a long piece of work is still going."""
    if isinstance(_Adapter.running, _BoltAdapter):
        _Adapter.running.extend()


def reportError(msg: object) -> None:
    """Record an error of this component."""
    _Adapter.running.report_error(msg)


def rpcMetrics(name: str, params: float | None) -> None:
    """Add `params`, or 1, to a counter."""
    _Adapter.running.metrics.count(name, 1 if params is None else params)


def log(msg: object, level: int = 2) -> None:
    """Log at a level from 0, trace, to 4, error."""
    if hasattr(_Adapter, "running"):
        _Adapter.running.log(msg, LEVELS[level] if level in range(len(LEVELS)) else "info")
    else:
        sys.stderr.write(f"{msg}\n")


logTrace, logDebug, logInfo, logWarn, logError = (partial(log, level=level) for level in range(5))


def _running_bolt() -> _BoltAdapter:
    if not isinstance(_Adapter.running, _BoltAdapter):
        raise TypeError("only a bolt may anchor, ack or fail")
    return _Adapter.running
