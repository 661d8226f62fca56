"""Turns a tuple's values into JSON text.

This happens inside `emit`, so that later changes to the values have no effect, and a value that
cannot be sent raises on the line that emitted it.
"""

from __future__ import annotations

import json
from json.encoder import encode_basestring as quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["UnsendableError", "encode_row", "join_strings", "quote"]

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class UnsendableError(ValueError):
    """A tuple holds something that JSON in UTF-8 cannot carry."""


def encode_row(values: object) -> str:
    """Return the values as a JSON array without its brackets."""
    if type(values) is list and len(values) == 1 and type(value := values[0]) is str and value.isascii():
        return quote(value)
    if not isinstance(values, (list, tuple)):
        kind = type(values).__name__
        raise TypeError(f"emit takes a list of values, not {kind}: write emit([value])")
    parts = []
    try:
        for value in values:  # the general encoder takes a microsecond just to start
            if type(value) is str:
                parts.append(quote(value))
            elif type(value) is int or (type(value) is float and value - value == 0):
                parts.append(repr(value))
            else:
                parts.append(_encode(value))
        row = ",".join(parts)
        if not row.isascii():
            row.encode()
    except UnicodeEncodeError as error:
        lone = error.object[error.start]
        raise UnsendableError(f"cannot emit the lone surrogate {lone!a}: not valid UTF-8") from None
    except (TypeError, ValueError, RecursionError) as error:
        cause = str(error).replace("Out of range float values", "NaN and Infinity")
        raise UnsendableError(f"cannot emit value {len(parts) + 1}: {cause}") from None
    return row


def join_strings(values: list[Any], max_chars: int) -> str | None:
    """Return a row for each value, with `],[` between them, or None unless all are valid strings that fit."""
    try:
        text = "".join(values)
        if not text.isascii():
            text.encode()
    except (TypeError, UnicodeEncodeError):
        return None
    if len(text) > max_chars:
        return None
    if len(quote(text)) == len(text) + 2:  # nothing needs an escape
        return '"' + '"],["'.join(values) + '"'
    return "],[".join(map(quote, values))


def check_size(row: str, max_bytes: int) -> None:
    """Refuse a row that would not fit in a message."""
    size = len(row.encode())
    if size > max_bytes:
        raise UnsendableError(f"cannot emit a tuple of {size} bytes: rainband.message.max.bytes is {max_bytes}")
