"""Keeps a bolt's copy of its state in step with the worker's."""

from __future__ import annotations

import json
from contextlib import suppress
from operator import itemgetter

from ._references import is_shared
from ._saved import SCALARS, encode, freeze, saved_text, thaw
from ._wire import END, frame
from .state import ABSENT, State, Unavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ._wire import Message

NO_STATE = Unavailable("this bolt has no state: give it `state: true` in the topology")
_NO_CALL = Unavailable("state can be used only while a tuple, tick or finish is handled: not in initialize or close")
_MAX_WATCHED = 4096
_STRINGS = frozenset((str,))
# With these separators, what lies between the braces of a flat dict is its entries as [key,value] rows.
_encode_flat = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, check_circular=False, separators=("],[", ",")
).encode


class StateCopy:
    """The side of a State that faces the worker."""

    def __init__(self, max_bytes: int) -> None:
        self.state = State(_NO_CALL)
        self._entries: dict[Any, Any] = {}
        self._max_bytes = max_bytes - 64  # less the message around the entries
        # Lists and dicts from earlier calls, each with its key and its JSON. They cannot be made
        # read-only, so a change to one is found afterwards.
        self._watched: list[tuple[Any, Any, bytes]] = []

    def apply(self, message: Message) -> None:
        """Take a `state` or `forget` message."""
        rows = message["tuples"]
        if message["command"] == "forget":
            for (key,) in rows:
                self._entries.pop(freeze(key), None)
        elif _STRINGS.issuperset(map(type, map(itemgetter(0), rows))):
            self._entries.update(rows)
        else:
            self._entries.update((freeze(key), value) for key, value in rows)

    def open(self) -> None:
        """Begin a call."""
        self.state._entries = self._entries
        if self._watched:
            self._watched = [each for each in self._watched if is_shared(each[1:2], 1)]

    def close(self) -> bytes:
        """End a call, and return the messages that report its changes."""
        state = self.state
        state._entries = _NO_CALL
        changed, lent = state._changed, state._lent
        state._changed, state._lent = {}, {}
        frames = self._late_changes()
        if not lent and _STRINGS.issuperset(map(type, changed)) and SCALARS.issuperset(map(type, changed.values())):
            with suppress(ValueError):  # the slow way finds the key to blame
                text = _encode_flat(changed)[1:-1].encode()
                if len(text) <= self._max_bytes:
                    return frames + b'{"command":"state","tuples":[[%b]]}%b' % (text, END) if changed else frames
        return frames + self._report_each(changed, lent)

    def _report_each(self, changed: dict[Any, Any], lent: dict[Any, bytes]) -> bytes:
        refusals, kept, gone = b"", [], []
        for key in {**lent, **changed}:
            value = self._entries.get(key, ABSENT)
            try:
                name = encode(thaw(key)).encode()
                if value is ABSENT:
                    gone.append(b"[%b]" % name)
                    continue
                text = self._take_back(key, value)
                if len(name) + len(text) > self._max_bytes:
                    refusals += _refusal(key, f"{len(text)} bytes is more than rainband.message.max.bytes allows")
                elif key in changed or text != lent[key]:  # a mere read must not put off the key's expiry
                    kept.append(b"[%b,%b]" % (name, text))
            except ValueError as error:
                self._entries.pop(key, None)  # the worker restores it
                refusals += _refusal(key, str(error))
        return refusals + b"".join((*self._frames(b"state", kept), *self._frames(b"forget", gone)))

    def _take_back(self, key: object, value: object) -> bytes:
        text = saved_text(value)
        if type(value) not in SCALARS:
            self._entries[key] = text
            self._watched.append((key, value, text))
        return text

    def _late_changes(self) -> bytes:
        frames = b""
        if len(self._watched) > _MAX_WATCHED:  # checking them all would make every call slow
            why = f"the bolt keeps references to over {_MAX_WATCHED} lists and dicts of its state: keep copies, or keys"
            frames, self._watched = _refusal(self._watched[0][0], why), self._watched[-_MAX_WATCHED:]
        for place, (key, value, text) in enumerate(self._watched):
            try:
                now = saved_text(value)
            except ValueError:
                now = b""
            if now != text:
                self._watched[place] = key, value, now
                frames += _refusal(key, "it was changed through a reference kept from an earlier call: read it again")
        return frames

    def _frames(self, command: bytes, rows: list[bytes]) -> Iterator[bytes]:
        joined = b",".join(rows)
        if len(joined) > self._max_bytes and len(rows) > 1:
            yield from self._frames(command, rows[: len(rows) // 2])
            yield from self._frames(command, rows[len(rows) // 2 :])
        elif rows:
            yield b'{"command":"%b","tuples":[%b]}%b' % (command, joined, END)


def _refusal(key: object, why: str) -> bytes:
    """Return the messages that fail the call, and have the worker restore a key."""
    error = frame("error", msg=f"cannot save state[{thaw(key)!a:.200}]: {why}")
    return b'%b{"command":"state","tuples":[[%b,NaN]]}%b' % (error, json.dumps(thaw(key)).encode(), END)
