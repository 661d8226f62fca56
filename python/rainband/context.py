"""What a task knows of the topology."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Context:
    """A task's place in its topology."""

    def __init__(self, raw: dict[str, Any]) -> None:
        self.raw = raw
        """The handshake's context, with Storm's keys."""
        self.task_id: int = raw["taskid"]
        self.component: str = raw["componentid"]
        self.outputs: dict[str, list[str]] = raw.get("stream->outputfields") or {}
        """The fields of each stream that this component emits."""
        self.sources: dict[str, dict[str, list[str]]] = raw.get("source->stream->fields") or {}
        """The fields of each stream of each component that feeds this one."""

    def tasks(self, component: str) -> list[int]:
        """Return the task ids of a component, in order."""
        owners: dict[str, str] = self.raw["task->component"]
        found = sorted(int(task) for task, owner in owners.items() if owner == component)
        if not found:
            raise KeyError(f"no component {component!r} among {sorted(set(owners.values()))}")
        return found

    @property
    def task_index(self) -> int:
        """This task's place among those of its component, from 0."""
        return self.tasks(self.component).index(self.task_id)

    @property
    def task_count(self) -> int:
        """How many tasks this component has."""
        return len(self.tasks(self.component))
