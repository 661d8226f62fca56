from meter import Meter

from rainband import Bolt, Tuple

meter = Meter()


class Count(Bolt):
    def process(self, tup: Tuple) -> None:
        meter.count(tup.values[0])


Count().run()
