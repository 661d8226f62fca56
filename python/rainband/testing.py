"""Runs a component inside a test, through the code that serves a real worker.

with BoltTester(Split(), fields=["line"]) as bolt:
    bolt.feed(["a b"], ["c"])
    assert bolt.values() == [["a"], ["b"], ["c"]]
"""

from __future__ import annotations

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

from ._saved import freeze, saved_text, thaw
from ._spout_runner import SpoutRunner
from ._values import encode_row
from ._wire import END, Wire
from .component import LEVELS

if TYPE_CHECKING:
    from ._wire import Message
    from .bolt import Bolt
    from .component import Component
    from .spout import Spout

__all__ = ["BoltTester", "Emitted", "Failure", "SpoutTester"]

_PROGRESS_MS = 3_600_000  # so that what a test sees does not depend on how fast it runs
_TesterT = TypeVar("_TesterT", bound="_Tester")
_OWN_TASK, _SOURCE_TASK, _RECEIVER_TASK = 1, 2, 3


@dataclass
class Emitted:
    """One emitted tuple, as the next bolt would get it."""

    values: list[Any]
    stream: str
    task: int | None
    anchors: list[list[Any]]
    """From a bolt: the values of the inputs that it is anchored to."""
    id: Any
    """From a spout: its id."""


@dataclass
class Failure:
    """An input that was failed or rejected."""

    values: list[Any]
    error: str


class _Loopback(Wire):
    def __init__(self, tester: _Tester) -> None:
        super().__init__(io.BytesIO(), io.BytesIO())
        self._tester = tester

    def write(self, *frames: bytes) -> None:
        with self._writing:
            for text in b"".join(frames).split(END)[:-1]:
                self._tester._receive(json.loads(text))

    def ask(self, emit: bytes) -> list[int]:
        self.write(emit)
        return [json.loads(emit.removesuffix(END)).get("task", _RECEIVER_TASK)]


class _Tester:
    def __init__(
        self,
        component: Component,
        offer: Message,
        conf: Mapping[str, Any] | None,
        tasks: Mapping[int, str] | None,
    ) -> None:
        self.emitted: list[Emitted] = []
        self.logs: list[tuple[str, str]] = []
        """Each as its level and its message."""
        self.errors: list[str] = []
        self.metrics: dict[str, float] = {}
        self._calls = count(1)
        self._traits: Message = {}
        self._done: Message = {}
        conf = conf or {}
        offer = {**offer, "concurrency": 1, "progress_ms": _PROGRESS_MS, "pinned": list(conf)}
        owners = {_OWN_TASK: "tested", _SOURCE_TASK: "source", _RECEIVER_TASK: "receiver"}
        owners.update(tasks or {})
        context = {
            "taskid": _OWN_TASK,
            "componentid": owners[_OWN_TASK],
            "task->component": {str(task): owner for task, owner in owners.items()},
        }
        handshake = {"conf": {**conf, "rainband.batch": offer}, "context": context}
        self._runner = component._rainband_attach(_Loopback(self), handshake)
        self._runner.start()

    def values(self, stream: str = "default") -> list[list[Any]]:
        """Return the values of every tuple emitted on a stream so far."""
        return [emitted.values for emitted in self.emitted if emitted.stream == stream]

    def close(self) -> None:
        """Stop the component, as leaving a `with` block does."""
        self._runner.close()

    def __enter__(self: _TesterT) -> _TesterT:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, command: str, **keys: object) -> None:
        self._runner.handle({"command": command, "call": next(self._calls), **keys})

    def _receive(self, message: Message) -> None:
        command = message.get("command")
        if command is None:
            self._traits = message["batch"]
        elif command == "done":
            self._done = message
        elif command == "log":
            self.logs.append((LEVELS[message["level"]], message["msg"]))
        elif command == "error":
            self.errors.append(message["msg"])
        elif command == "metrics":
            before = self.metrics.get(message["name"], 0) if message["kind"] == "counter" else 0
            self.metrics[message["name"]] = before + message["params"]

    def _record(self, emit: Message, values: list[Any], anchors: list[Any], id: object) -> None:
        stream = emit.get("stream", "default")
        self.emitted.append(Emitted(values, stream, emit.get("task"), anchors, id))


class BoltTester(_Tester):
    """Initialises a bolt and collects what it does. `fields` names the values of its inputs.

    The bolt is task 1. Its inputs come from task 2, `source`, and go to task 3, `receiver`.
    `tasks` adds to these, for a bolt that looks at its context. `state` is True, or the entries to
    start from, for a bolt with state; `window` is True for a windowed one.
    """

    def __init__(
        self,
        bolt: Bolt,
        fields: Sequence[str] = (),
        conf: Mapping[str, Any] | None = None,
        tasks: Mapping[int, str] | None = None,
        *,
        state: bool | Mapping[Any, Any] = False,
        window: bool = False,
    ) -> None:
        self.acked: list[list[Any]] = []
        """The values of each acked input."""
        self.failed: list[Failure] = []
        self.rejected: list[Failure] = []
        self._fields = list(fields)
        self._inputs: list[list[Any]] = []  # by id, from 1
        self._settled: set[int] = set()
        self._saved: dict[Any, str] | None = None if state is False else {}  # JSON, by frozen key
        self._changes: list[list[Any]] = []
        super().__init__(bolt, {"role": "bolt", "state": state is not False, "window": window}, conf, tasks)
        if isinstance(state, Mapping):
            self._saved = {freeze(key): saved_text(value).decode() for key, value in state.items()}
            self._restore(list(state))

    @property
    def state(self) -> dict[Any, Any]:
        """What is saved of the bolt's state."""
        return {thaw(key): json.loads(text) for key, text in (self._saved or {}).items()}

    def feed(
        self,
        *tuples: Sequence[Any],
        component: str = "source",
        stream: str = "default",
        fields: Sequence[str] | None = None,
    ) -> None:
        """Hand the bolt one batch, each argument being the values of a tuple."""
        if not tuples:
            return
        streams = self._runner.context.sources.setdefault(component, {})
        streams.setdefault(stream, list(self._fields if fields is None else fields))
        self._deliver(tuples, comp=component, stream=stream, task=_SOURCE_TASK)

    def feed_window(
        self, *tuples: Sequence[Any], key: object = None, start: int | None = None, end: int | None = None
    ) -> None:
        """Hand the bolt one window, each argument being the values of a tuple."""
        self._runner.context.sources.setdefault("source", {}).setdefault("default", self._fields)
        window = [key, start, end, [["source", "default", _SOURCE_TASK, tuples]]]
        self._deliver([window], kind="window", comp="tested", stream="", task=_OWN_TASK)

    def expire(self, key: object) -> None:
        """Let a key of the state outlive its `ttl`."""
        value = json.loads((self._saved or {}).pop(freeze(key)))
        self._restore([key])
        if self._traits["expired"]:
            self._deliver([[key, value]], kind="expired", comp="tested", stream="", task=_OWN_TASK)

    def _deliver(self, tuples: Sequence[Sequence[Any]], **keys: object) -> None:
        text = b"[[%b]]" % b"],[".join(map(encode_row, tuples))
        ids = range(len(self._inputs) + 1, len(self._inputs) + 1 + len(tuples))
        self._inputs += json.loads(text)
        rows = json.loads(text)
        body = {"values": [row[0] for row in rows]} if set(map(len, rows)) == {1} else {"tuples": rows}
        if self._transact("batch", first=ids.start, **body, **keys):
            if not self._traits["manual_ack"]:
                self.acked += self._settle(ids)
            return
        rest = self._settle(ids)
        if len(rest) < len(ids):
            if rest:
                self._deliver(rest, **keys)
        elif len(rest) == 1:
            self.failed.append(Failure(rest[0], self._done["error"]))
        else:  # nobody was named, so each is tried alone
            for values in rest:
                self._deliver([values], **keys)

    def _transact(self, command: str, **keys: object) -> bool:
        """Make a call. As the worker would, undo it and return False if the bolt has state and failed."""
        emitted, settled = len(self.emitted), len(self._settled)
        self._call(command, **keys)
        changes, self._changes = self._changes, []
        if self._saved is None:
            return True
        if any(len(change) == 2 and change[1] != change[1] for change in changes):  # NaN
            self._done.setdefault("error", self.errors[-1])
        if "error" in self._done or len(self._settled) > settled:
            del self.emitted[emitted:]
            self._restore([change[0] for change in changes])
            return False
        for key, *value in changes:
            if value:
                self._saved[freeze(key)] = json.dumps(value[0])
            else:
                self._saved.pop(freeze(key), None)
        return True

    def _restore(self, keys: list[Any]) -> None:
        for key in keys:
            text = (self._saved or {}).get(freeze(key))
            row = [key] if text is None else [key, json.loads(text)]
            self._runner.handle({"command": "forget" if text is None else "state", "tuples": [row]})

    def tick(self) -> None:
        """Run `process_tick`. If that raises, so does this."""
        self._call_and_raise("tick")

    def finish(self) -> None:
        """Run `finish`. If that raises, so does this."""
        self._call_and_raise("finish")

    def _call_and_raise(self, command: str) -> None:
        self._transact(command)
        if "error" in self._done:
            raise RuntimeError(f"{command} failed:\n{self._done['error']}")

    def _settle(self, ids: Sequence[int]) -> list[list[Any]]:
        open_ids = [number for number in ids if number not in self._settled]
        self._settled.update(open_ids)
        return [self._inputs[number - 1] for number in open_ids]

    def _receive(self, message: Message) -> None:
        super()._receive(message)
        command = message.get("command")
        if command == "emit":
            for values, ids in zip(message["tuples"], _anchors_of_each(message)):
                self._record(message, values, [self._inputs[number - 1] for number in ids], None)
        elif command in ("state", "forget"):
            self._changes += message["tuples"]
        elif command == "ack":
            self.acked += self._settle(message["ids"])
        elif command in ("fail", "reject"):
            failures = self.failed if command == "fail" else self.rejected
            failures += (Failure(each, message["error"]) for each in self._settle(message["ids"]))


def _anchors_of_each(emit: Message) -> list[list[int]]:
    if "counts" not in emit:
        return [emit.get("anchors", [])] * len(emit["tuples"])
    runs = enumerate(emit["counts"], emit["first"])
    return [[number] for number, length in runs for _ in range(length)]


class SpoutTester(_Tester):
    """Initialises and activates a spout, and collects what it does. Its exceptions propagate.

    A resumable spout seeks to `position` first, if that is given.
    """

    _runner: SpoutRunner

    def __init__(
        self,
        spout: Spout,
        conf: Mapping[str, Any] | None = None,
        tasks: Mapping[int, str] | None = None,
        *,
        position: object = None,
    ) -> None:
        self._pending: list[tuple[object, object]] = []  # each id, and what stands for it
        resume = {} if position is None else {"position": json.loads(saved_text(position))}
        super().__init__(spout, {"role": "spout", **resume}, conf, tasks)
        self._runner.ids.keep = True
        self.activate()

    @property
    def ended(self) -> bool:
        """Whether the spout has called `done`."""
        return self._runner.ended

    def pull(self, limit: int = 1000) -> list[list[Any]]:
        """Ask for tuples until there are `limit` or the spout has none. Return their values."""
        start = len(self.emitted)
        while (before := len(self.emitted)) < start + limit:
            self._call("next", max=start + limit - before)
            if len(self.emitted) == before:
                break
        return [emitted.values for emitted in self.emitted[start:]]

    def position(self) -> Any:
        """Return the position that a checkpoint would save now."""
        self._call("position")
        return self._done["position"]

    def ack(self, *ids: object) -> None:
        """Ack records that the spout emitted."""
        self._call("next", max=0, acks=[self._take(id) for id in ids])

    def fail(self, *ids: object) -> None:
        """Fail records that the spout emitted. Nothing is replayed for it."""
        self._call("next", max=0, fails=[self._take(id) for id in ids])

    def activate(self) -> None:
        """Run `activate`."""
        self._call("activate")

    def deactivate(self) -> None:
        """Run `deactivate`."""
        self._call("deactivate")

    def _take(self, id: object) -> object:
        for position, (pending, _) in enumerate(self._pending):
            if pending == id:
                return self._pending.pop(position)[1]
        raise KeyError(f"the spout has no pending record with the id {id!r}")

    def _receive(self, message: Message) -> None:
        super()._receive(message)
        if message.get("command") == "emit":
            for values, sent in zip(message["tuples"], message["ids"]):
                id = self._runner.ids.peek(sent)
                self._pending.append((id, sent))
                if isinstance(values, list):  # anything else is dead-lettered, and in `errors`
                    self._record(message, values, [], id)
