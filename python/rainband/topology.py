"""Topologies in code. Give the program to `rainband run` or `rainband submit` as the PATH.

    builder = TopologyBuilder("wordcount")
    builder.set_spout("lines", use="file", options={"path": "book.txt"})
    builder.set_bolt("split", run="python3 split.py", outputs=["word"], parallelism=2).shuffle_grouping("lines")
    builder.print()

The builder prints what a topology file would say, and `rainband` checks it as it checks a file.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, TypeVar

__all__ = ["BoltDeclarer", "ComponentDeclarer", "TopologyBuilder"]

_Declarer = TypeVar("_Declarer", bound="ComponentDeclarer")


class ComponentDeclarer:
    """A spout or bolt that has been added. Its methods can be chained."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self._spec = spec

    def set_tasks(self: _Declarer, tasks: int) -> _Declarer:
        """Sets the number of tasks, which is otherwise the parallelism."""
        self._spec["tasks"] = tasks
        return self

    def set_config(self: _Declarer, key: str, value: object) -> _Declarer:
        """Sets a configuration key for this component alone."""
        self._spec["config"] = {**self._spec.get("config", {}), key: value}
        return self


class BoltDeclarer(ComponentDeclarer):
    """A bolt. Each grouping method subscribes it to one stream of `source`."""

    def shuffle_grouping(self, source: str, *, stream: str = "default") -> BoltDeclarer:
        """Spreads tuples evenly over the tasks."""
        return self._subscribe(source, stream, "shuffle")

    def fields_grouping(self, source: str, fields: str | Sequence[str], *, stream: str = "default") -> BoltDeclarer:
        """Sends tuples that agree in `fields` to the same task."""
        return self._subscribe(source, stream, "fields", fields)

    def partial_key_grouping(
        self, source: str, fields: str | Sequence[str] = (), *, stream: str = "default"
    ) -> BoltDeclarer:
        """Shares each key between two tasks. Without `fields`, the key is the first value."""
        return self._subscribe(source, stream, "partial-key", fields)

    def all_grouping(self, source: str, *, stream: str = "default") -> BoltDeclarer:
        """Sends every tuple to every task."""
        return self._subscribe(source, stream, "all")

    def global_grouping(self, source: str, *, stream: str = "default") -> BoltDeclarer:
        """Sends every tuple to the first task."""
        return self._subscribe(source, stream, "global")

    def none_grouping(self, source: str, *, stream: str = "default") -> BoltDeclarer:
        """Leaves the choice of task to the worker."""
        return self._subscribe(source, stream, "none")

    def direct_grouping(self, source: str, *, stream: str = "default") -> BoltDeclarer:
        """Lets the sender name the task."""
        return self._subscribe(source, stream, "direct")

    def local_or_shuffle_grouping(self, source: str, *, stream: str = "default") -> BoltDeclarer:
        """Shuffles among the tasks in the sender's worker, if it has any."""
        return self._subscribe(source, stream, "local-or-shuffle")

    def _subscribe(self, source: str, stream: str, grouping: str, fields: str | Sequence[str] = ()) -> BoltDeclarer:
        edge: dict[str, object] = {"from": source, "stream": stream, "grouping": grouping}
        if fields:
            edge["fields"] = [fields] if isinstance(fields, str) else list(fields)
        self._spec["inputs"] = [*self._spec.get("inputs", ()), edge]
        return self


class TopologyBuilder:
    """Collects spouts and bolts.

    `set_spout` and `set_bolt` take a component's keys in a topology file as keywords, with `options` for
    `with`. A duration is text such as "30s", or a timedelta. So `state=True` gives a bolt state, and
    `window={"length": "1m", "time": "at"}` windows.
    """

    def __init__(
        self, name: str | None = None, *, guarantee: str | None = None, config: Mapping[str, object] | None = None
    ) -> None:
        self._head = {key: value for key, value in (("name", name), ("guarantee", guarantee)) if value is not None}
        self._config = dict(config or {})
        self._spouts: dict[str, dict[str, Any]] = {}
        self._bolts: dict[str, dict[str, Any]] = {}

    def set_spout(self, component_id: str, /, **keys: object) -> ComponentDeclarer:
        """Adds a spout."""
        return ComponentDeclarer(self._add(self._spouts, component_id, keys))

    def set_bolt(self, component_id: str, /, **keys: object) -> BoltDeclarer:
        """Adds a bolt. Give it inputs with the result's grouping methods."""
        return BoltDeclarer(self._add(self._bolts, component_id, keys))

    def set_workers(self, workers: int) -> TopologyBuilder:
        """Sets how many worker processes a cluster gives the topology."""
        return self.set_config("topology.workers", workers)

    def set_config(self, key: str, value: object) -> TopologyBuilder:
        """Sets a configuration key for the whole topology."""
        self._config[key] = value
        return self

    def to_json(self) -> str:
        """Returns the topology, which is valid as a topology file too."""
        spec = {**self._head, "config": self._config, "spouts": self._spouts, "bolts": self._bolts}
        return json.dumps(spec, indent=2, allow_nan=False, default=_spell)

    def print(self) -> None:
        """Writes the topology to stdout, where `rainband` reads it."""
        sys.stdout.write(self.to_json() + "\n")

    def _add(self, group: dict[str, dict[str, Any]], component_id: str, keys: Mapping[str, object]) -> dict[str, Any]:
        if component_id in self._spouts or component_id in self._bolts:
            raise ValueError(f"the topology already has a component {component_id!r}")
        group[component_id] = {"with" if key == "options" else key: value for key, value in keys.items()}
        return group[component_id]


def _spell(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value // timedelta(microseconds=1)}us"
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"a topology cannot hold a {type(value).__name__}")
