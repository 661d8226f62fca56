"""The input of a bolt."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, overload


class Source:
    """Where the tuples of one batch came from."""

    __slots__ = ("component", "fields", "positions", "stream", "task")

    def __init__(self, component: str, stream: str, task: int, fields: Sequence[str]) -> None:
        self.component = component
        self.stream = stream
        self.task = task
        self.fields = tuple(fields)
        self.positions = {field: position for position, field in enumerate(fields)}

    def unknown(self, field: str) -> KeyError:
        """Return the error for a name that is none of the fields."""
        return KeyError(f"no field {field!r}: {self.component} emits {list(self.fields)}")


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
            raise self.source.unknown(field) from None

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<Tuple {self.values!r} from {self.component}/{self.stream}>"


class Batch(Sequence[Tuple]):
    """The inputs of one `process_batch` call: a read-only list of tuples, which are made on first use."""

    __slots__ = ("_first", "_flat", "_rows", "_source", "_tuples")

    def __init__(self, rows: list[Any], first: int, source: Source, *, flat: bool = False) -> None:
        self._rows = rows  # with `flat`, each is the only value of its tuple
        self._flat = flat
        self._first = first
        self._source = source
        self._tuples: list[Tuple] = []

    def column(self, field: str | int) -> list[Any]:
        """Return one field of every tuple. This is much quicker than going through the tuples."""
        if isinstance(field, str):
            if field not in self._source.positions:
                raise self._source.unknown(field)
            field = self._source.positions[field]
        if not self._flat:
            return list(map(itemgetter(field), self._rows))
        return [self._rows][field].copy()

    def _made(self) -> list[Tuple]:
        if not self._tuples:
            tuples, source, flat = [], self._source, self._flat
            for number, row in enumerate(self._rows, self._first):
                tup = Tuple()
                tup.id = number
                tup.source = source
                tup.values = [row] if flat else row
                tuples.append(tup)
            self._tuples = tuples
        return self._tuples

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, index: int) -> Tuple: ...
        @overload
        def __getitem__(self, index: slice) -> list[Tuple]: ...
        def __getitem__(self, index: int | slice) -> Tuple | list[Tuple]: ...

    else:

        def __getitem__(self, index: int | slice) -> Tuple | list[Tuple]:
            return self._made()[index]

    def __iter__(self) -> Iterator[Tuple]:
        return iter(self._made())

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<Batch of {len(self)} from {self._source.component}/{self._source.stream}>"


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
