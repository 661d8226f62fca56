"""A component's own counters and gauges."""

from __future__ import annotations

import threading

from ._wire import frame


class Metrics:
    """Collects values between writes, so that counting every tuple costs no message."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counters: dict[str, float] = {}
        self._gauges: dict[str, float] = {}

    def count(self, name: str, amount: float = 1) -> None:
        """Add to a counter."""
        amount = _checked(name, amount)
        with self._lock:
            self._counters[name] = self._counters.get(name, 0) + amount

    def gauge(self, name: str, value: float) -> None:
        """Set a gauge."""
        value = _checked(name, value)
        with self._lock:
            self._gauges[name] = value

    def take_frames(self) -> bytes:
        """Return the messages for what was recorded, and forget it."""
        if not (self._counters or self._gauges):
            return b""
        with self._lock:
            taken = {"counter": self._counters, "gauge": self._gauges}
            self._counters, self._gauges = {}, {}
        return b"".join(
            frame("metrics", name=name, params=value, kind=kind)
            for kind, values in taken.items()
            for name, value in values.items()
        )


def _checked(name: object, value: float) -> float:
    if not isinstance(name, str):
        raise TypeError(f"a metric's name must be a string, not {name!r}")
    if not hasattr(value, "__float__") or value - value != 0:
        raise ValueError(f"metric {name!r} needs a finite number, not {value!r}")
    return float(value)
