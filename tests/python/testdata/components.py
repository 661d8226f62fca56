"""The components of tests/sdkcases. The argument names the one to be."""

import asyncio
import json
import os
import subprocess
import sys
import threading

from rainband import Bolt, Spout

print("printed on loading", flush=True)


class Forward(Bolt):
    def process(self, tup):
        self.emit(tup.values)


class Noisy(Bolt):
    def process(self, tup):
        print("printed 雨\nend")
        os.write(1, b"written to descriptor 1\nend\n")
        subprocess.run(["echo", "from a subprocess"], check=True)
        self.emit([f"{tup['line']}, and stdin held {len(subprocess.check_output(['cat']))} bytes"])


class Parse(Bolt):
    def process(self, tup):
        self.emit([json.loads(tup["line"])])


class Spoil(Bolt):
    def process(self, tup):
        bad = {"nan": [float("nan")], "surrogate": ["\ud800"], "object": [object()], "bare": "word"}
        self.emit(tup.values)
        if tup["line"] in bad:
            self.emit(bad[tup["line"]])


class Record:
    def __init__(self, number):
        self.number = number


class Numbers(Spout):
    def initialize(self, conf, context):
        self.records = [Record(number) for number in range(30)]
        self.unsent = list(self.records)
        self.failed = []

    def next_tuple(self):
        if not self.unsent:
            self.done()
            return
        record = self.unsent.pop(0)
        self.emit([record.number], id=record)

    def ack(self, id):
        self.records.remove(id)

    def fail(self, id):
        self.failed.append(id.number)
        self.emit([id.number], id=id)

    def close(self):
        print(f"acked {30 - len(self.records)}, failed {sorted(self.failed)}")


class SpoiltNumbers(Spout):
    def next_tuple(self):
        for number, value in enumerate([0, float("nan"), 2]):
            self.emit([value], id=number)
        self.done()


class Overlap(Bolt):
    """No call returns until four are in flight."""

    def initialize(self, conf, context):
        self.arrived = []
        self.crowded = threading.Event()

    def arrive(self):
        self.arrived.append(None)
        if len(self.arrived) >= 4:
            self.crowded.set()

    def process(self, tup):
        self.arrive()
        self.crowded.wait()
        assert len(self.emit(tup.values, need_task_ids=True)) == 1


class OverlapAsync(Overlap):
    async def initialize(self, conf, context):
        self.arrived = []
        self.crowded = asyncio.Event()

    async def process(self, tup):
        self.arrive()
        await asyncio.create_task(self.emit_when_crowded(tup.values))

    async def emit_when_crowded(self, values):
        await self.crowded.wait()
        assert len(self.emit(values, need_task_ids=True)) == 1


class Picky(Bolt):
    def initialize(self, conf, context):
        self.unlucky = set(range(0, 30, 7))

    def process(self, tup):
        if tup[0] in self.unlucky:
            self.unlucky.remove(tup[0])
            raise ValueError("not this time")
        self.emit(tup.values)


class Gather(Bolt):
    config = {"topology.tick.tuple.freq.secs": 0.05}  # noqa: RUF012
    auto_ack = False

    def initialize(self, conf, context):
        self.held = []

    def process(self, tup):
        self.held.append(tup)

    def process_tick(self):
        for tup in self.held:
            self.emit([int(tup["line"])], anchors=tup)
            self.ack(tup)
        self.held.clear()


class Deal(Bolt):
    def process(self, tup):
        task = self.context.tasks("receiver")[tup["value"] % 3]
        assert self.emit([tup["value"], task], stream="dealt", task=task, need_task_ids=True) == [task]


class Receive(Bolt):
    def process(self, tup):
        value, task = tup
        assert (task, value % 3, tup.stream) == (self.context.task_id, self.context.task_index, "dealt")
        self.emit([value])


class Refuse(Forward):
    def initialize(self, conf, context):
        raise ConnectionError("no database")


globals()[sys.argv[1].title().replace("-", "")]().run()
