"""Takes its time, so that a fault always finds tuples in flight."""

import time

from rainband import Bolt


class Mark(Bolt):
    def process(self, tup):
        time.sleep(0.001)
        self.emit([tup["line"] + " seen"])


Mark().run()
