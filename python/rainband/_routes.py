"""Where an emit goes."""

from __future__ import annotations

from ._wire import route_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .context import Context


class Route:
    """A stream, and perhaps a task: the keys that say so in a message, and the tasks that it may reach."""

    __slots__ = ("keys", "receivers")

    def __init__(self, keys: str, receivers: list[int]) -> None:
        self.keys = keys
        self.receivers = receivers


class Routes(dict[tuple["str | None", "int | None"], Route]):
    """The route of each stream and task, made when it is first wanted."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def __missing__(self, key: tuple[str | None, int | None]) -> Route:
        stream, task = key
        keys, targets = route_keys(stream, task), self._context.raw.get("stream->target->grouping")
        if targets is None:  # in a test, where everything has one receiver
            receivers = [0]
        elif task is not None:
            receivers = [task]
        else:
            receivers = [each for name in targets.get(stream or "default", ()) for each in self._context.tasks(name)]
        return self.setdefault(key, Route(keys, receivers))
