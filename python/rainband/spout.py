"""Spouts: components that produce tuples."""

from __future__ import annotations

from ._spout_runner import SpoutRunner
from .component import Component

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ._runner import Runner
    from ._wire import Message, Wire


class Spout(Component):
    """Define `next_tuple`, and call `run`. If a method raises, the child is restarted."""

    def next_tuple(self) -> None:
        """Emit what is ready, if anything. There is no need to sleep when nothing is."""
        raise NotImplementedError

    def ack(self, id: Any) -> None:
        """Hear that a record was fully processed, or was dead-lettered."""

    def fail(self, id: Any) -> None:
        """Hear that a record failed. Unless this is overridden, the worker replays it."""

    def position(self) -> Any:
        """Return any JSON value for the place just past all that was emitted. Define `seek` too."""
        raise NotImplementedError

    def seek(self, position: Any) -> None:
        """Resume from a saved position. This follows `initialize`, except on a fresh start."""
        raise NotImplementedError

    def activate(self) -> None:
        """Hear that `next_tuple` is about to be called, at the start or after a pause."""

    def deactivate(self) -> None:
        """Hear that `next_tuple` will not be called for now."""

    def emit(
        self,
        values: Sequence[Any],
        id: object = None,
        stream: str | None = None,
        task: int | None = None,
        need_task_ids: bool = False,
    ) -> list[int] | None:
        """Send a list of values. Any object may be the `id`; without one the tuple is untracked.

        With `need_task_ids` this waits for the worker, and returns the tasks that got the tuple.
        """
        runner = self._rainband_spout_runner()
        return runner.emit(runner.encode(values), stream, task, id, ask=need_task_ids)

    def done(self) -> None:
        """Say that there is no more input. `ack` and `fail` are still called, and may emit."""
        self._rainband_spout_runner().ended = True

    def _rainband_spout_runner(self) -> SpoutRunner:
        if not isinstance(self._rainband_runner, SpoutRunner):
            raise self._rainband_not_running()
        return self._rainband_runner

    def _rainband_attach(self, wire: Wire, handshake: Message) -> Runner:
        return SpoutRunner(self, Spout, wire, handshake)
