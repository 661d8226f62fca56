"""What spouts and bolts have in common."""

from __future__ import annotations

from ._runner import Runner, run_child
from ._wire import frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Mapping
    from typing import Any, Literal, Optional

    from ._wire import Message, Wire
    from .context import Context
    from .metrics import Metrics

    Level = Literal["trace", "debug", "info", "warn", "error"]
    Outcome = Optional[Awaitable[None]]  # a bolt's methods may be async

LEVELS: tuple[Level, ...] = ("trace", "debug", "info", "warn", "error")


class Component:
    """The base of Bolt and Spout. A subclass's `__init__` need not call this one's."""

    config: Mapping[str, Any] = {}
    """Configuration that the code declares. The component's own in the topology file wins."""

    # These are set before `initialize`.
    conf: dict[str, Any]
    context: Context
    metrics: Metrics

    # Private names are prefixed, to stay clear of a subclass's own.
    _rainband_runner: Runner | None = None

    def initialize(self, conf: dict[str, Any], context: Context) -> Outcome:
        """Prepare, once, before any tuple."""

    def close(self) -> Outcome:
        """Clean up, on an orderly stop. It is too late to emit."""

    def log(self, message: object, level: Level = "info") -> None:
        """Write to the worker's log, under this component's name."""
        if level not in LEVELS:
            raise ValueError(f"level must be one of {', '.join(LEVELS)}, not {level!r}")
        self._rainband_wire().write(frame("log", msg=str(message), level=LEVELS.index(level)))

    def report_error(self, error: object) -> None:
        """Record an error of this component. It fails no tuple."""
        self._rainband_wire().write(frame("error", msg=str(error)))

    def run(self) -> None:
        """Serve the worker until it stops this task."""
        run_child(self)

    def _rainband_attach(self, wire: Wire, handshake: Message) -> Runner:
        raise NotImplementedError

    def _rainband_wire(self) -> Wire:
        if self._rainband_runner is None:
            raise self._rainband_not_running()
        return self._rainband_runner.wire

    def _rainband_not_running(self) -> RuntimeError:
        return RuntimeError(f"{type(self).__name__} is not running: call run(), or test it with rainband.testing")
