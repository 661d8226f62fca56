import itertools
import os
import sys
import time

from rainband import Bolt, Spout

MARKUP = "<img src=x onerror=alert(1)><b id=injected>bold</b>"


class Orders(Spout):
    def initialize(self, conf, context):
        self.numbers = itertools.count()

    def next_tuple(self):
        n = next(self.numbers)
        item = "broken " + MARKUP if n == 3 else ["umbrella", "raincoat", MARKUP][n % 3]
        self.emit([["ada", "bo", "cy", MARKUP][n % 4], item], id=n)


class Parse(Bolt):
    def initialize(self, conf, context):
        self.log("parsing " + MARKUP)
        self.log("the catalogue is stale", "warn")

    def process(self, tup):
        if tup["item"].startswith("broken"):
            if not os.path.exists(os.environ["MENDED"]):
                raise ValueError("cannot parse " + tup["item"])
            self.log("parsed the broken order")
        self.emit(tup.values)
        if tup["item"] == "raincoat":
            self.emit(tup.values, stream="large")


class Price(Bolt):
    def process(self, tup):
        time.sleep(0.01)
        self.emit([tup["customer"], 250])


class Totals(Bolt):
    def process(self, tup):
        self.state[tup["customer"]] = self.state.get(tup["customer"], 0) + tup["cents"]


globals()[sys.argv[1]]().run()
