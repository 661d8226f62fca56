import time

from count import Count

from rainband import Tuple


class StalledCount(Count):
    """Reads nothing for five seconds after its first tuple."""

    def process(self, tup: Tuple) -> None:
        if not self.counts:
            time.sleep(5)
        super().process(tup)


StalledCount().run()
