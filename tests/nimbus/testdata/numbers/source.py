"""Emits ids for ever and notes each in a file. It cannot replay, so only a drain keeps them from being lost."""

import os
import time

from rainband import Spout


class Source(Spout):
    def initialize(self, conf, context):
        self.count = 0

    def next_tuple(self):
        time.sleep(0.02)
        self.count += 1
        record = f"{os.getpid()}-{self.count}"
        with open(os.environ["EMITTED"], "a") as notes:
            print(record, file=notes)
        self.emit([record], id=record)


Source().run()
