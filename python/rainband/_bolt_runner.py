"""Runs a bolt whose methods are plain functions, on one thread for each call in flight."""

from __future__ import annotations

import threading
import time
from contextvars import ContextVar

from ._outbox import Outbox
from ._references import HAS_COUNTS, count_references
from ._routes import Routes
from ._runner import Runner, describe, refuse_lazy, standard_library_first
from ._saved import freeze, thaw
from ._state_copy import NO_STATE, StateCopy
from ._wire import HostGone
from .state import State
from .tuples import Batch, Source, Tuple, Window

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._wire import Message, Wire
    from .bolt import Bolt

_thread_outbox: ContextVar[Outbox] = ContextVar("rainband.outbox")


class BoltRunner(Runner):
    """Answers batch, tick and finish calls."""

    role = "bolt"

    def __init__(self, bolt: Bolt, base: type[Bolt], wire: Wire, handshake: Message) -> None:
        super().__init__(bolt, wire, handshake)
        self.bolt = bolt
        self.wants_batches = self.overrides(base, "process_batch")
        if self.offer.get("window"):
            if not self.overrides(base, "process_window"):
                raise TypeError(f"{type(bolt).__name__} has a `window` in the topology: define process_window")
        elif not (self.wants_batches or self.overrides(base, "process")):
            raise TypeError(
                f"{type(bolt).__name__} must define process or process_batch, or have a `window` in the topology"
            )
        self.wants_expired = self.overrides(base, "process_expired")
        self.state = StateCopy(self.max_bytes) if self.offer.get("state") else None
        if not hasattr(bolt, "state"):  # a bolt without state may use the name for itself
            bolt.state = self.state.state if self.state else State(NO_STATE)
        self.wants_finish = self.overrides(base, "finish")
        self.auto_anchor = True
        self.hold_bytes = self.buffer_bytes
        self.progress_secs: float = self.offer["progress_ms"] / 1000
        self.routes = Routes(self.context)
        self.outboxes = [Outbox(self) for _ in range(self.offer["concurrency"])]
        self.between_calls = Outbox(self)
        self._sources: dict[tuple[str, str, int], Source] = {}
        self._serving = False

    def initialize(self) -> None:
        super().initialize()
        self._check_state()

    def start(self) -> None:
        super().start()
        self.auto_anchor = self.bolt.auto_anchor
        self.bolt._rainband_outbox = self.sole_outbox()
        if not self.bolt.auto_ack and self.bolt._rainband_outbox is None:
            self.hold_bytes = 0  # or an ack through one outbox could overtake an emit in another
        self._serving = True

    def traits(self) -> dict[str, bool]:
        manual = not self.bolt.auto_ack
        keyed = {"state": True, "expired": self.wants_expired, "window": bool(self.offer.get("window"))}
        return {"concurrent": True, "flat": True, "finish": self.wants_finish, "manual_ack": manual, **keyed}

    def take_state(self, message: Message) -> bool:
        """Apply a message if it is about state, and so no call."""
        if self.state is None or "call" in message:
            return False
        self.state.apply(message)
        return True

    def state_frames(self) -> bytes:
        """Return the messages that report what a call did to the state."""
        if self.state is None:
            return b""
        self._check_state()
        return self.state.close()

    def _check_state(self) -> None:
        if self.state is not None and self.bolt.state is not self.state.state:
            raise TypeError(f"{type(self.bolt).__name__} replaces self.state, so nothing would be saved: set its keys")

    def close(self) -> None:
        self._serving = False
        super().close()

    def check_serving(self) -> None:
        """Raise if there is nobody to take an emit."""
        if not self._serving:
            raise RuntimeError("a bolt cannot emit from initialize or close; see finish")

    def sole_outbox(self) -> Outbox | None:
        """Return the outbox of every emit, if there is no need to look for it."""
        return self.outboxes[0] if len(self.outboxes) == 1 else None

    def find_outbox(self) -> Outbox:
        """Return the outbox of the call that the running code belongs to."""
        return _thread_outbox.get(self.between_calls)

    def serve(self) -> None:
        self.start_timer()
        if len(self.outboxes) == 1:
            super().serve()
        else:
            self._serve_on_threads()

    def start_timer(self) -> None:
        """Keep marking the outboxes as due."""

        def mark() -> None:
            while True:
                time.sleep(self.progress_secs / 2)
                for outbox in self.outboxes:
                    outbox.due = True

        threading.Thread(target=mark, name="rainband-timer", daemon=True).start()

    def handle(self, call: Message) -> None:
        self._answer(call, self.outboxes[0])

    def open_call(self, call: Message, outbox: Outbox) -> Callable[[], object] | None:
        """Open a call. Return its only turn, or None if each tuple has a turn."""
        if self.state is not None:
            self.state.open()
        if call["command"] != "batch":
            outbox.open(call["call"], range(0), turn_each=False)
            hooks = {"tick": self.bolt.process_tick, "finish": self.bolt.finish}
            return hooks[call["command"]]
        inputs = range(call["first"], call["first"] + len(_rows(call)))
        whole = self.wants_batches and "kind" not in call
        outbox.open(call["call"], inputs, turn_each=not whole)
        if whole:
            return lambda: self.bolt.process_batch(self.tuples_of(call))
        return None

    def fail_call(self, outbox: Outbox, error: BaseException) -> None:
        """Close a call whose only turn raised."""
        report = describe(error)
        outbox.fail_turn(report)
        outbox.close(None if outbox.in_hand() else report)

    def tuples_of(self, call: Message) -> Batch:
        """Return the tuples of a batch."""
        source = self._source(call["comp"], call["stream"], call["task"])
        return Batch(_rows(call), call["first"], source, flat="values" in call)

    def hook_for(self, call: Message) -> Callable[[Tuple], object]:
        """Return what handles each tuple of a batch."""
        kind = call.get("kind")
        if kind == "window":
            return lambda tup: self.bolt.process_window(self._window(tup))
        if kind == "expired":
            return lambda tup: self.bolt.process_expired(thaw(freeze(tup.values[0])), tup.values[1])
        return self.bolt.process

    def _window(self, whole: Tuple) -> Window:
        key, start, end, runs = whole.values
        tuples: list[Tuple] = []
        for component, stream, task, rows in runs:
            tuples += Batch(rows, 0, self._source(component, stream, task))
        for tup in tuples:
            tup.id = whole.id
        return Window(whole.id, thaw(freeze(key)), start, end, tuples)

    def _source(self, component: str, stream: str, task: int) -> Source:
        key = component, stream, task
        if key not in self._sources:
            fields = self.context.sources.get(component, {}).get(stream, ())
            self._sources[key] = Source(*key, fields)
        return self._sources[key]

    def _answer(self, call: Message, outbox: Outbox) -> None:
        if self.take_state(call):
            return
        only_turn = self.open_call(call, outbox)
        if only_turn is None:
            self._process_each(call, outbox)
        else:
            try:
                self.invoke(only_turn)
            except Exception as error:
                self.fail_call(outbox, error)
                return
        outbox.close()

    def _process_each(self, call: Message, outbox: Outbox) -> None:
        """Run the hot loop. One Tuple serves input after input, until user code keeps hold of it."""
        process, source = self.hook_for(call), self._source(call["comp"], call["stream"], call["task"])
        entries, ends, references = outbox.entries, outbox.ends, count_references
        flat, number = "values" in call, call["first"] - 1
        tup = Tuple()
        tup.source = source
        unshared = references(tup) if HAS_COUNTS else -1
        for row in _rows(call):
            if references(tup) != unshared:
                tup = Tuple()
                tup.source = source
            tup.id = number = number + 1
            tup.values = [row] if flat else row
            try:
                if (result := process(tup)) is not None:
                    refuse_lazy(result)
            except Exception as error:
                outbox.fail_turn(describe(error))
            ends.append(len(entries))
            if outbox.due:
                outbox.report_progress()

    def _serve_on_threads(self) -> None:
        with standard_library_first():
            from queue import SimpleQueue

        endings: SimpleQueue[BaseException] = SimpleQueue()

        def work(outbox: Outbox) -> None:
            _thread_outbox.set(outbox)
            try:
                while True:
                    self._answer(self.wire.next_call(), outbox)
            except BaseException as ending:
                endings.put(ending)

        for outbox in self.outboxes:
            threading.Thread(target=work, args=(outbox,), daemon=True).start()
        for _ in self.outboxes:
            if not isinstance(ending := endings.get(), HostGone):
                raise ending
        raise HostGone


def _rows(call: Message) -> list[Any]:
    rows: list[Any] = call["values"] if "values" in call else call["tuples"]
    return rows
