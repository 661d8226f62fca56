"""Each language has these components. state_test.go says what they do."""

import os
import sys

from rainband import Bolt, Spout


class Count(Bolt):
    def process(self, tup):
        key, op = tup.values[:2], tup["op"]
        self.state.setdefault(key, {"count": 0})["count"] += 1
        if op == "unsaveable":
            self.state[key]["bad"] = {1}
        if op == "poison":
            raise ValueError("poisoned")
        if op == "die" and not os.path.exists("died"):
            os.mkdir("died")
            os.kill(os.getpid(), 9)

    def process_expired(self, key, value):
        self.emit([f"expired {key[0]} {key[1]} {value['count']}"])

    def finish(self):
        for (word, number), value in self.state.items():
            self.emit([f"total {word} {number} {value['count']}"])


class Gather(Bolt):
    def process_window(self, window):
        ops = "".join(tup["op"] for tup in window.tuples)
        self.emit([f"{window.key[0]} {window.key[1]} {window.start} {window.end} {ops}"])


class Rows(Spout):
    taken = 0

    def initialize(self, conf, context):
        with open("rows.txt") as file:
            self.rows = [line.split() for line in file]

    def next_tuple(self):
        if self.taken < len(self.rows):
            word, number, op, time = self.rows[self.taken]
            self.taken += 1
            self.emit([word, int(number), op, int(time)], id=self.taken)
        elif os.path.exists("end"):
            self.done()

    def position(self):
        return self.taken

    def seek(self, position):
        self.taken = position


{"count": Count, "gather": Gather, "rows": Rows}[sys.argv[1]]().run()
