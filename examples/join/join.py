from __future__ import annotations

from rainband import Bolt, Tuple


class Join(Bolt):
    """For each order number, the state holds the values that still wait for a partner."""

    def process(self, tup: Tuple) -> None:
        order, value = tup.values
        waiting = self.state.setdefault(order, {"orders": [], "payments": []})
        waiting[tup.component].append(value)
        if waiting["orders"] and waiting["payments"]:
            self.emit([order, waiting["orders"].pop(0), waiting["payments"].pop(0)])
        if not any(waiting.values()):
            del self.state[order]

    def process_expired(self, key: int, value: dict[str, list[object]]) -> None:
        for side, values in value.items():
            for unmatched in values:
                self.emit([key, side, unmatched], stream="unmatched")

    def finish(self) -> None:
        for order, waiting in self.state.items():
            self.process_expired(order, waiting)


Join().run()
