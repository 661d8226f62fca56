"""Components that use only Storm's API. The argument names the one to be."""

import sys

import storm


class Sentences(storm.Spout):
    def initialize(self, conf, context):
        self.unsent = ["rain on the roof", "flaky"]
        self.acks = self.failures = 0

    def nextTuple(self):
        if self.unsent:
            sentence = self.unsent.pop()
            assert len(storm.emit([sentence], id=sentence)) == 1

    def ack(self, id):
        self.acks += 1
        if self.acks == 2:
            storm.logWarn(f"all acked, after {self.failures} failure")

    def fail(self, id):
        self.failures += 1
        storm.emit([id], id=id)


class Split(storm.BasicBolt):
    def process(self, tup):
        routes = [[word, storm.emit([word])] for word in tup.values[0].split()]
        for route in routes:
            storm.emit(route, stream="routes")


class Check(storm.Bolt):
    """On a tick, passes on each word whose task ids name this task. It fails one word once."""

    def initialize(self, stormconf, context):
        self.task = context["taskid"]
        self.held = []
        self.flaky = ["flaky"]

    def process(self, tup):
        if tup.stream == "routes":
            self.held.append(tup)
            return
        while tup.stream == "__tick" and self.held:
            self.settle(self.held.pop())
        storm.ack(tup)

    def settle(self, tup):
        word, tasks = tup.values
        if word in self.flaky:
            self.flaky.clear()
            storm.fail(tup)
            return
        storm.emit([word if tasks == [self.task] else "wrong task ids"], anchors=[tup])
        storm.ack(tup)


globals()[sys.argv[1].title()]().run()
