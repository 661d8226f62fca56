"""The life of a child: handshake, calls, close."""

from __future__ import annotations

import gc
import json
import os
import sys
from contextlib import contextmanager
from types import AsyncGeneratorType, CoroutineType, GeneratorType

from ._release import describe_copy
from ._stdio import reserve
from ._wire import END, HostGone, Wire, frame
from .context import Context
from .metrics import Metrics

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from ._wire import Message
    from .component import Component

_VERSION = 1
_MAX_MESSAGE_BYTES = 64 << 20
_BUFFER_BYTES = 1 << 18  # one of the worker's batches
_ERROR_CHARS = 1 << 14
_GC_ALLOCATIONS = 20_000
_REUSED_BYTES = 8 << 20


class Runner:
    """Drives one component. The test helpers call `start`, `handle` and `close` themselves."""

    role: str

    def __init__(self, component: Component, wire: Wire, handshake: Message) -> None:
        conf: dict[str, Any] = handshake["conf"]
        if "rainband.batch" not in conf:
            raise RuntimeError("this SDK needs a Rainband worker: the host offered no batches")
        self.offer: Message = conf["rainband.batch"]
        if self.offer["role"] != self.role:
            raise TypeError(
                f"{type(component).__name__} is a {self.role}, but the topology lists it under {self.offer['role']}s"
            )
        self.component = component
        self.wire = wire
        self.max_bytes = int(conf.get("rainband.message.max.bytes") or _MAX_MESSAGE_BYTES)
        self.buffer_bytes = min(_BUFFER_BYTES, self.max_bytes // 16)
        pinned = self.offer.get("pinned") or ()
        declared = {key: value for key, value in component.config.items() if key not in pinned}
        self.conf = component.conf = {**conf, **declared}
        self.context = component.context = Context(handshake["context"])
        self.metrics = component.metrics = Metrics()
        component._rainband_runner = self

    def start(self) -> None:
        """Run the user's initialisation, and answer the handshake."""
        self.initialize()
        batch = {"version": _VERSION, "role": self.role, "sdk": describe_copy(), "config": dict(self.component.config)}
        reply = {"pid": os.getpid(), "batch": {**batch, **self.traits()}}
        self.wire.write(json.dumps(reply, allow_nan=False).encode() + END)

    def initialize(self) -> None:
        """Run the user's initialisation."""
        self.invoke(self.component.initialize, self.conf, self.context)

    def traits(self) -> dict[str, bool]:
        """Return the role's own keys for the answer to the handshake."""
        raise NotImplementedError

    def handle(self, call: Message) -> None:
        """Answer one call."""
        raise NotImplementedError

    def serve(self) -> None:
        """Answer calls until HostGone is raised."""
        while True:
            self.handle(self.wire.next_call())

    def close(self) -> None:
        """Run the user's clean-up."""
        self.invoke(self.component.close)

    def invoke(self, hook: Callable[..., object], *args: object) -> None:
        """Call user code."""
        refuse_lazy(hook(*args))

    def overrides(self, base: type, name: str) -> bool:
        """Tell whether the component has its own version of a method."""
        method = getattr(self.component, name)
        return getattr(method, "__func__", method) is not getattr(base, name)


def refuse_lazy(result: object) -> None:
    """Raise if user code only returned work to do, which would otherwise count as done."""
    if isinstance(result, (GeneratorType, AsyncGeneratorType)):
        raise TypeError(f"{result.__name__} uses yield: call self.emit instead")
    if isinstance(result, CoroutineType):
        result.close()
        raise TypeError(f"nothing awaits {result.__name__}: only a bolt's own `async def` methods are awaited")


@contextmanager
def standard_library_first() -> Iterator[None]:
    """Keep a late import from running a component that is named tokenize.py or queue.py."""
    folder = os.path.dirname(os.__file__)
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        sys.path.remove(folder)


def describe(error: BaseException) -> str:
    """Return the traceback, from the first frame of user code."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    with standard_library_first():
        import traceback

        text = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
    if len(text) > 2 * _ERROR_CHARS:
        text = f"{text[:_ERROR_CHARS]} [...] {text[-_ERROR_CHARS:]}"
    return text.encode(errors="backslashreplace").decode()


def run_child(component: Component) -> None:
    """Serve a host on this process's stdio. A fault is reported, and exits with status 1."""
    if os.isatty(0):
        sys.exit(f"{sys.argv[0]} is a Rainband component: use `rainband run` or `rainband test`")
    wire = Wire(*reserve())
    try:
        try:
            _live(component, wire)
        except Exception as error:
            wire.write(frame("error", msg=describe(error)))
            sys.stdout.flush()
            os._exit(1)  # sys.exit would wait for the component's own threads
    except HostGone:
        return


def _live(component: Component, wire: Wire) -> None:
    # A batch is thousands of short-lived lists, which the default threshold would scan in vain.
    gc.set_threshold(max(gc.get_threshold()[0], _GC_ALLOCATIONS))
    # Once glibc has seen a block of this size freed, it reuses smaller ones rather than mapping each afresh.
    bytes(_REUSED_BYTES)
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)  # or one long integer would make its whole batch unreadable
    runner = component._rainband_attach(wire, wire.next_call())
    runner.start()
    try:
        runner.serve()
    except HostGone:
        runner.close()
