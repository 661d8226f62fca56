"""The keys and values that can be saved: those that come back from JSON as they went in."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SCALARS = frozenset((str, int, float, bool, type(None)))
_MAX_DEPTH = 400  # the protocol allows 500, with the message around it

encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":")).encode


def saved_text(value: object) -> bytes:
    """Return a value as JSON, or raise ValueError if it would not come back the same."""
    _check(value, 0)
    return encode(value).encode()


def _check(value: Any, depth: int) -> None:
    kind = type(value)
    if kind in SCALARS:
        return
    if kind is dict:
        for name in value:
            if type(name) is not str:
                raise ValueError(f"the dict key {name!r:.80} would come back as a string: use str keys")
        value = value.values()
    elif kind is not list:
        raise ValueError(f"a {kind.__name__} would not come back from JSON the same: use a plain list, dict or scalar")
    if depth > _MAX_DEPTH:
        raise ValueError(f"it contains itself, or is nested over {_MAX_DEPTH} deep")
    if not SCALARS.issuperset(map(type, value)):
        for item in value:
            _check(item, depth + 1)


def freeze(key: Any) -> Any:
    """Return a hashable form of a key. Two forms are equal when the worker takes the keys for one."""
    kind = type(key)
    if kind is str or kind is int or key is None:
        return key
    if kind is float and key - key == 0:
        return int(key) if key.is_integer() and abs(key) < 2**53 else key
    if isinstance(key, (list, tuple)):
        return tuple(map(freeze, key))
    if kind is bool:  # Python takes True for 1
        return b"true" if key else b"false"
    if kind is dict and all(type(name) is str for name in key):
        return frozenset((name, freeze(item)) for name, item in key.items())
    raise TypeError(f"a state key is the bolt's grouping value, or a tuple of them, not {key!r:.80}")


def thaw(key: Any) -> Any:
    """Undo `freeze`. A list becomes a tuple."""
    kind = type(key)
    if kind is tuple:
        return tuple(map(thaw, key))
    if kind is frozenset:
        return {name: thaw(item) for name, item in key}
    return key == b"true" if kind is bytes else key
