"""Counts for ever, and behaves as a queue does: a number that was acked is never delivered again."""

import os
import time
from pathlib import Path

from rainband import Spout

ACKED = Path(os.environ["SHARED"], "acked")
PER_SECOND = 1000


class Source(Spout):
    def initialize(self, conf, context):
        self.acks = ACKED.open("a", buffering=1)
        self.settled = set(map(int, ACKED.read_text().split()))
        self.number = 0
        self.due = 0.0

    def next_tuple(self):
        now = time.monotonic()
        if now < self.due:
            return
        self.due = max(self.due, now - 0.1) + 1 / PER_SECOND
        while self.number in self.settled:
            self.number += 1
        self.emit([self.number], id=self.number)
        self.number += 1

    def ack(self, id):
        print(id, file=self.acks)


Source().run()
