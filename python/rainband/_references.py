"""Tells whether user code has kept hold of an object that it was lent."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

HAS_COUNTS = hasattr(sys, "getrefcount")
# Without counts, as in PyPy, everything seems shared.
count_references: Callable[[object], int] = getattr(sys, "getrefcount", id)


def _containers(items: Any) -> list[tuple[int, Any]]:
    return [(count_references(item), item) for item in items if type(item) is list or type(item) is dict]


_UNSHARED = _containers([[]])[0][0] if HAS_COUNTS else 0


def is_shared(items: Any, extra: int) -> bool:
    """Tell whether user code can still reach any of these lists and dicts, which we hold `extra` more times."""
    for count, item in _containers(items):
        if count > _UNSHARED + extra or is_shared(item.values() if type(item) is dict else item, 0):
            return True
    return False
