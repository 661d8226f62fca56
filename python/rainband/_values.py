"""Turns a tuple's values into a row: a JSON array without its brackets, in UTF-8.

This happens inside `emit`, so that later changes to the values have no effect, and a value that
cannot be sent raises on the line that emitted it. Only a valid string, which cannot change, may wait.
"""

from __future__ import annotations

import json
from json.encoder import encode_basestring as quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
_HARMLESS = bytes((0, *range(ord(" "), 256)))  # all but the control characters that are no separator
_LONG_CHARS = 512  # from here on, `encode_strings` is quicker than `quote`


class UnsendableError(ValueError):
    """A tuple holds something that JSON in UTF-8 cannot carry."""


def encode_row(values: object) -> bytes:
    """Return the row for these values."""
    if not isinstance(values, (list, tuple)):
        kind = type(values).__name__
        raise TypeError(f"emit takes a list of values, not {kind}: write emit([value])")
    parts = []
    try:
        if len(values) == 1 and type(value := values[0]) is str:
            return quote(value).encode() if len(value) < _LONG_CHARS else encode_strings([value])
        for value in values:  # the general encoder takes a microsecond just to start
            if type(value) is str:
                parts.append(quote(value))
            elif type(value) is int or (type(value) is float and value - value == 0):
                parts.append(repr(value))
            else:
                parts.append(_encode(value))
        return ",".join(parts).encode()
    except UnicodeEncodeError as error:
        lone = error.object[error.start]
        raise UnsendableError(f"cannot emit the lone surrogate {lone!a}: not valid UTF-8") from None
    except (TypeError, ValueError, RecursionError) as error:
        cause = str(error).replace("Out of range float values", "NaN and Infinity")
        raise UnsendableError(f"cannot emit value {len(parts) + 1}: {cause}") from None


def encode_strings(values: list[Any]) -> bytes:
    """Return a row for each string, with `],[` between them. Raises TypeError if one is no string."""
    text = "\0".join(values).encode()
    if not text.translate(None, _HARMLESS):
        text = text.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
        rows = text.replace(b"\0", b'"],["')
        if len(rows) - len(text) == (len(values) - 1) * (len('"],["') - 1):  # so no value holds a NUL
            return b'"%b"' % rows
    return "],[".join(map(quote, values)).encode()


def join_rows(rows: list[Any]) -> bytes:
    """Return rows with `],[` between them. A string among them stands for the row of that one value."""
    try:
        return encode_strings(rows) if type(rows[0]) is str else b"],[".join(rows)
    except TypeError:
        return b"],[".join([quote(row).encode() if type(row) is str else row for row in rows])


def check_size(row: bytes, max_bytes: int) -> None:
    """Refuse a row that would not fit in a message."""
    if len(row) > max_bytes:
        raise UnsendableError(f"cannot emit a tuple of {len(row)} bytes: rainband.message.max.bytes is {max_bytes}")
