"""The input of a bolt."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any


class Source:
    """Where the tuples of one batch came from."""

    __slots__ = ("component", "fields", "positions", "stream", "task")

    def __init__(self, component: str, stream: str, task: int, fields: Sequence[str]) -> None:
        self.component = component
        self.stream = stream
        self.task = task
        self.fields = tuple(fields)
        self.positions = {field: position for position, field in enumerate(fields)}


class Tuple:
    """One input. Read it as `tup.values`, `tup["field"]` or `tup[0]`, or unpack it."""

    # There is no __init__, because calling one would double the cost of making a tuple.
    __slots__ = ("id", "source", "values")

    id: int
    source: Source
    values: list[Any]

    @property
    def component(self) -> str:
        """The component that emitted it."""
        return self.source.component

    @property
    def stream(self) -> str:
        """The stream that it came on."""
        return self.source.stream

    @property
    def task(self) -> int:
        """The task that emitted it."""
        return self.source.task

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of its values."""
        return self.source.fields

    def __getitem__(self, field: str | int) -> Any:
        if not isinstance(field, str):
            return self.values[field]
        try:
            return self.values[self.source.positions[field]]
        except KeyError:
            known = list(self.fields)
            raise KeyError(f"no field {field!r}: {self.component} emits {known}") from None

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<Tuple {self.values!r} from {self.component}/{self.stream}>"


def make_tuples(rows: list[list[Any]], first: int, source: Source) -> list[Tuple]:
    """Wrap the rows of a batch."""
    tuples = []
    for number, values in enumerate(rows, first):
        tup = Tuple()
        tup.id = number
        tup.source = source
        tup.values = values
        tuples.append(tup)
    return tuples


class Window:
    """The tuples of one window, in order."""

    __slots__ = ("end", "id", "key", "start", "tuples")

    def __init__(self, id: int, key: Any, start: int | None, end: int | None, tuples: list[Tuple]) -> None:
        self.id = id
        self.key = key
        """The grouping value, or a tuple of them. None unless the grouping is by fields."""
        self.start = start
        """In epoch milliseconds, as `end` is. Both are None for a count window."""
        self.end = end
        self.tuples = tuples

    def __repr__(self) -> str:
        return f"<Window {self.key!r} from {self.start} to {self.end}, {len(self.tuples)} tuples>"
