import os
import time

from rainband import Spout

worker = os.getppid()


class Source(Spout):
    """Emits about 200 numbered tuples a second."""

    number = 0

    def next_tuple(self) -> None:
        time.sleep(0.005)
        self.emit([self.number, time.time_ns(), worker], id=self.number)
        self.number += 1


Source().run()
