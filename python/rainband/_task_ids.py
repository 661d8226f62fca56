"""Storm's `emit` returns task ids, which cost a round trip and which few callers look at."""

from __future__ import annotations

import weakref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class TaskIds(list[int]):
    """A list that is filled when it is first used."""

    __slots__ = ("__weakref__", "held_by")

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
    """Holds the latest emit back until it is known whether its caller kept the task ids."""

    def __init__(self, send: Callable[..., list[int] | None]) -> None:
        self._send = send
        self._held: tuple[weakref.ref[TaskIds], tuple[object, ...]] | None = None

    def hold(self, *emit: object) -> TaskIds:
        """Send the previous emit, and hold this one."""
        self.release()
        ids = TaskIds()
        ids.held_by = self
        self._held = weakref.ref(ids), emit
        return ids

    def release(self) -> None:
        """Send the held emit, asking for its task ids only if anybody can still look at them."""
        if self._held is None:
            return
        (reference, emit), self._held = self._held, None
        ids = reference()
        if ids is None:
            self._send(*emit, False)
        else:
            ids.held_by = None
            list.extend(ids, self._send(*emit, True) or ())
