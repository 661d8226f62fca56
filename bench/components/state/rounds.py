"""Emits the keys 0 to n for each n of ROUNDS in turn, and notes how long each round took to be committed."""

from __future__ import annotations

import os
import time

from rainband import Spout

ROUNDS = [int(size) for size in os.environ["ROUNDS"].split()]
EPOCH_MS = 1_700_000_040_000


class Rounds(Spout):
    def initialize(self, conf: object, context: object) -> None:
        self.round = self.sent = 0
        self.began = 0.0

    def next_tuple(self) -> None:
        if self.round == len(ROUNDS):
            if os.environ["END"]:
                self.done()
            return
        size = ROUNDS[self.round]
        if self.sent == 0:
            self.began = time.perf_counter()
        for key in range(self.sent, min(self.sent + 1000, size)):
            self.emit([key, EPOCH_MS + key], id="last" if key == size - 1 else None)
            self.sent += 1

    def ack(self, id: object) -> None:
        with open("rounds.jsonl", "a", encoding="utf-8") as report:
            print((time.perf_counter() - self.began) * 1000, file=report)
        self.round, self.sent = self.round + 1, 0

    def position(self) -> list[int]:
        finished = self.round < len(ROUNDS) and self.sent == ROUNDS[self.round]
        return [self.round + 1, 0] if finished else [self.round, self.sent]

    def seek(self, position: list[int]) -> None:
        self.round, self.sent = position


Rounds().run()
