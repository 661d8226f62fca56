from rainband import Bolt, Tuple


class Rank(Bolt):
    def __init__(self) -> None:
        self.totals: dict[str, tuple[int, int]] = {}

    def process(self, tup: Tuple) -> None:
        self.totals[tup["country"]] = tup["cents"], tup["orders"]

    def finish(self) -> None:
        everything = sum(cents for cents, _ in self.totals.values())
        best_first = sorted(self.totals, key=lambda country: (-self.totals[country][0], country))
        for rank, country in enumerate(best_first, start=1):
            cents, orders = self.totals[country]
            self.emit([rank, country, orders, f"{cents // 100}.{cents % 100:02}", f"{cents / everything:.0%}"])


Rank().run()
