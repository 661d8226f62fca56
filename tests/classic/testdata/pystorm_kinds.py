"""Runs the class that its argument names."""

import sys
from pathlib import Path

from journal import note, script
from pystorm import BatchingBolt, Bolt, ReliableSpout, TicklessBatchingBolt
from pystorm_spout import Scripted


def raise_once(message):
    if not Path("raised").exists():
        Path("raised").touch()
        raise ValueError(message)


class Picky(Bolt):
    def process(self, tup):
        if tup.values.line == "7":
            raise ValueError("seven is not welcome")
        self.emit(tup.values)


class Surviving(Picky):
    exit_on_exception = False


class Chatty(Bolt):
    """Its prints wait in Python's buffer, and reach the protocol's pipe in lumps."""

    def process(self, tup):
        print("chatter about", tup.values.line, "." * 100)
        self.emit(tup.values)


class Logging(Bolt):
    def process(self, tup):
        self.logger.warning("saw %s", tup.values.line)
        self.emit(tup.values)


class ByParity:
    def group_key(self, tup):
        return int(tup.values.line) % 2

    def process_batch(self, key, tups):
        for tup in tups:
            self.emit(tup.values)


class Batching(ByParity, BatchingBolt):
    pass


class Tickless(ByParity, TicklessBatchingBolt):
    secs_between_batches = 0.05


class Summing(BatchingBolt):
    """Makes one tuple, which fails downstream, out of the first three that it gets."""

    def process_batches(self):
        if len(self._batches[None]) == 3:
            super().process_batches()

    def process_batch(self, key, tups):
        self.emit(["fail", sum(tup.values.value for tup in tups)])


class TicklessRaising(Tickless):
    def process_batch(self, key, tups):
        raise_once("raised on the batching thread")
        super().process_batch(key, tups)


class Reliable(ReliableSpout):
    def initialize(self, conf, context):
        self.steps = script()

    def next_tuple(self):
        if self.steps:
            step = self.steps.pop(0)
            self.emit(step["tuple"], tup_id=step["id"])

    def ack(self, tup_id):
        super().ack(tup_id)
        note(self.context, "ack", tup_id)


class TwoSyncs(Scripted):
    """raise_exception sends a sync of its own, so each of these commands gets two."""

    def next_tuple(self):
        if self.steps:
            self.raise_exception(ValueError("only reported"))
        super().next_tuple()


class RaisingOnce(Scripted):
    def next_tuple(self):
        raise_once("raised in next_tuple")
        super().next_tuple()


globals()[sys.argv[1]]().run()
