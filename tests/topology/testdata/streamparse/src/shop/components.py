from collections import Counter
from pathlib import Path

from streamparse import Bolt, ReliableSpout, Stream


class Orders(ReliableSpout):
    outputs = ("item", "quantity")

    def initialize(self, conf, context):
        self.waiting = list(enumerate(Path("orders.txt").read_text().splitlines()))

    def next_tuple(self):
        if self.waiting:
            number, line = self.waiting.pop(0)
            item, quantity = line.split()
            self.emit([item, int(quantity)], tup_id=f"order-{number}")


class Total(Bolt):
    outputs = (Stream(["item", "total"]), Stream(["item"], name="refused"))

    def initialize(self, conf, context):
        self.least, self.totals = conf["shop.least"], Counter()

    def process(self, tup):
        if tup.values.quantity < self.least:
            self.emit([tup.values.item], stream="refused")
        else:
            self.totals[tup.values.item] += tup.values.quantity
            self.emit([tup.values.item, self.totals[tup.values.item]])


class Report(Bolt):
    def initialize(self, conf, context):
        self.suffix = f"{conf['shop.currency']} {conf['shop.label']}"

    def process(self, tup):
        with open("report.txt", "a") as report:
            print(tup.stream, *tup.values, self.suffix, file=report)
