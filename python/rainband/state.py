"""A bolt's keyed state."""

from __future__ import annotations

import json
from collections.abc import MutableMapping

from ._saved import SCALARS, encode, freeze, thaw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, NoReturn

ABSENT = object()


class Unavailable:
    """Stands in for the entries while they may not be used."""

    def __init__(self, why: str) -> None:
        self._why = why

    def get(self, *_: object) -> NoReturn:
        """Refuse."""
        raise RuntimeError(self._why)

    __setitem__ = __iter__ = __len__ = __contains__ = get


class State(MutableMapping):  # type: ignore[type-arg]
    """A mapping from the bolt's grouping value, or a tuple of them, to any JSON value.

    A list or dict in it may be changed in place, until the end of the call that read or stored it.
    """

    __slots__ = ("_changed", "_entries", "_lent")

    def __init__(self, unavailable: Unavailable) -> None:
        # All three are by frozen key. Between calls, a list or dict that user code has seen is held as
        # JSON bytes, so that a reference that it kept cannot make this copy differ from the worker's.
        self._entries: Any = unavailable
        self._changed: dict[Any, Any] = {}  # set in this call; ABSENT if deleted, or looked for in vain
        self._lent: dict[Any, bytes] = {}  # lists and dicts read in this call, as they were then

    def get(self, key: Any, default: Any = None) -> Any:
        """Return a key's value, or else the default."""
        if type(key) is not str:
            key = freeze(key)
        value = self._entries.get(key, ABSENT)
        if type(value) is int:
            return value
        if value is ABSENT:
            self._changed[key] = ABSENT
            return default
        if type(value) in SCALARS or key in self._changed or key in self._lent:
            return value
        if type(value) is bytes:
            self._lent[key] = value
            value = self._entries[key] = json.loads(value)
        else:
            self._lent[key] = encode(value).encode(errors="surrogatepass")
        return value

    def __setitem__(self, key: Any, value: Any) -> None:
        if type(key) is not str:
            key = freeze(key)
        self._entries[key] = self._changed[key] = value

    def __getitem__(self, key: Any) -> Any:
        value = self.get(key, ABSENT)
        if value is ABSENT:
            raise KeyError(key)
        return value

    def __delitem__(self, key: Any) -> None:
        if key not in self:
            raise KeyError(key)
        key = freeze(key)
        del self._entries[key]
        self._changed[key] = ABSENT

    def __contains__(self, key: object) -> bool:
        key = freeze(key)
        if key in self._entries:
            return True
        self._changed[key] = ABSENT
        return False

    def __iter__(self) -> Iterator[Any]:
        return map(thaw, self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def clear(self) -> None:
        """Delete every key."""
        self._changed.update(dict.fromkeys(self._entries, ABSENT))
        self._entries.clear()

    def __repr__(self) -> str:
        return "<State>" if isinstance(self._entries, Unavailable) else f"State({dict(self)!r})"
