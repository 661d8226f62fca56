"""Counts words, and notes the time as it passes each mark in meter.json. At the last mark it writes its report."""

import json
import os
import time


class Meter:
    def __init__(self) -> None:
        with open("meter.json") as file:
            settings = json.load(file)
        self.report: str = settings["report"]
        self.marks: list[int] = settings["marks"]
        self.nanos: list[int] = []
        self.counts: dict[str, int] = {}
        self.seen = 0
        self.next_mark = self.marks[0]

    def count(self, word: str) -> None:
        self.counts[word] = self.counts.get(word, 0) + 1
        self.seen += 1
        if self.seen == self.next_mark:
            self.pass_mark()

    def pass_mark(self) -> None:
        self.nanos.append(time.time_ns())
        if len(self.nanos) < len(self.marks):
            self.next_mark = self.marks[len(self.nanos)]
            return
        with open(self.report + ".part", "w") as file:
            json.dump({"nanos": self.nanos, "counts": self.counts}, file)
        os.rename(self.report + ".part", self.report)
