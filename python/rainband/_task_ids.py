"""Storm's `emit` returns task ids, which cost a round trip and which few callers look at."""

from __future__ import annotations

from ._references import HAS_COUNTS, count_references

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class TaskIds(list[int]):
    """A list that is filled when it is first used."""

    __slots__ = ("held_by",)

    held_by: HeldEmit | None


def _filling(name: str) -> Callable[..., Any]:
    method = getattr(list, name)

    def fill_and_call(*args: Any, **keys: Any) -> Any:
        for ids in args:
            if isinstance(ids, TaskIds) and ids.held_by is not None:
                ids.held_by.release()
        return method(*args, **keys)

    return fill_and_call


for _name in vars(list).keys() - {"__new__", "__init__", "__getattribute__", "__class_getitem__"}:
    if callable(getattr(list, _name)):
        setattr(TaskIds, _name, _filling(_name))
setattr(TaskIds, "__radd__", lambda ids, other: other + list(ids))  # noqa: B010


class HeldEmit:
    """Holds the latest emit back until it is known whether its caller kept the task ids.

    `send` takes the parts of `emit`, and whether to ask for task ids.
    """

    def __init__(self, send: Callable[[bytes, Any, Any, Any, bool], list[int] | None]) -> None:
        self.emit: tuple[bytes, object, object, object] | None = None
        """Set this after `release`, and hand `ids` to the caller."""
        self._send = send
        self._renew_ids()
        self._unshared = count_references(self.ids) if HAS_COUNTS else -1

    def release(self) -> None:
        """Send the held emit, asking for its task ids only if anybody can still look at them."""
        if self.emit is None:
            return
        text, stream, task, link = self.emit
        self.emit = None
        if count_references(self.ids) > self._unshared:
            ids = self.ids
            ids.held_by = None
            self._renew_ids()
            list.extend(ids, self._send(text, stream, task, link, True) or ())
        else:
            self._send(text, stream, task, link, False)

    def _renew_ids(self) -> None:
        self.ids = TaskIds()
        self.ids.held_by = self
