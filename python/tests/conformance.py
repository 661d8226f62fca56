"""The program that `rainband check-protocol` checks this SDK with. See docs/conformance.md."""

import asyncio
import os
import sys
import time

from rainband import Bolt, Spout


class OpBolt(Bolt):
    config = {"topology.tick.tuple.freq.secs": 7}  # noqa: RUF012
    doom = None

    def initialize(self, conf, context):
        print("starting")
        if "conformance.refuse" in conf:
            raise RuntimeError(conf["conformance.refuse"])

    def process(self, tup):
        if tup.stream == "single":
            self.emit(tup.values)
        else:
            getattr(self, "op_" + tup["op"])(tup["value"], tup)

    def process_tick(self):
        self.emit_unless_doomed("tick")

    def finish(self):
        self.emit_unless_doomed("finish")

    def close(self):
        print("closed", file=sys.stderr)

    def emit_unless_doomed(self, word):
        if self.doom:
            raise RuntimeError(self.doom)
        self.emit([word])

    def op_echo(self, value, _):
        self.emit([value])

    def op_forward(self, _, tup):
        self.emit(tup.values, stream="pair")

    def op_split(self, value, _):
        for word in value.split():
            self.emit([word])

    def op_other(self, value, _):
        self.emit([value], stream="other")

    def op_direct(self, value, _):
        self.emit([value], task=5)

    def op_unanchored(self, value, _):
        self.emit([value], anchors=[])

    def op_tasks(self, value, _):
        self.emit([",".join(map(str, self.emit([value], need_task_ids=True)))])

    def op_fail(self, value, _):
        self.emit(["lost"])
        raise RuntimeError(value)

    def op_reject(self, value, tup):
        self.reject(tup, value)

    def op_nan(self, *_):
        self.emit(["lost"])
        self.emit([float("nan")])

    def op_extend(self, _, tup):
        self.extend(tup, 60)

    def op_log(self, value, _):
        self.log(value, "warn")

    def op_metrics(self, *_):
        self.metrics.count("hits", 3)
        self.metrics.gauge("depth", 7)

    def op_print(self, value, _):
        print(value, end="")
        self.emit([value])

    def op_source(self, _, tup):
        self.emit([f"{tup.component} {tup.stream} {tup.task}"])

    def op_context(self, value, _):
        self.emit([f"{self.context.component} {self.context.task_id} {self.conf[value]}"])

    def op_sleep(self, *_):
        time.sleep(0.05)

    def op_wait(self, value, _):
        while not os.path.exists(value):
            time.sleep(0.005)
        self.emit(["opened"])

    def op_flood(self, value, tup):
        for _ in range(20_000):
            self.emit(["x"])
        self.op_wait(value, tup)

    def op_doom(self, value, _):
        self.doom = value


class AsyncOpBolt(OpBolt):
    async def process(self, tup):
        while tup[0] == "wait" and not os.path.exists(tup["value"]):
            await asyncio.sleep(0.005)
        super().process(tup)


class ManualBolt(Bolt):
    auto_ack = auto_anchor = False

    def initialize(self, conf, context):
        self.held = []

    def process(self, tup):
        op, value = tup
        if op == "hold":
            self.held.append(tup)
        elif op == "release":
            self.emit([value], anchors=self.held)
            self.ack(self.held)
            self.ack(tup)
            self.held.clear()
        else:
            self.fail(tup, value)


class BatchBolt(Bolt):
    def process_batch(self, tups):
        self.emit(["+".join(tup["value"] for tup in tups)])
        for *op, value in tups:
            if op == ["fail"]:
                raise RuntimeError(value)


class StatefulBolt(Bolt):
    def process(self, tup):
        op, key = tup
        if op == "drop":
            del self.state[key]
            return
        if op != "peek":
            self.state.setdefault(key, []).append("x")
        if op == "fail":
            raise RuntimeError("poison")
        self.emit(["".join(self.state.get(key, ["none"]))])

    def process_tick(self):
        for letters in self.state.values():
            letters.append("t")

    def process_expired(self, key, value):
        self.emit([f"{key}:{''.join(value)}"])


class WindowedBolt(Bolt):
    def process_window(self, window):
        head = ["-" if part is None else str(part) for part in (window.key, window.start, window.end)]
        self.emit([" ".join(head + [f"{tup.stream}:{tup['value']}" for tup in window.tuples])])
        for op, value in window.tuples:
            if op == "fail":
                raise RuntimeError(value)


class PlainSpout(Spout):
    def initialize(self, conf, context):
        self.words = conf["conformance.words"].split()
        self.taken = 0

    def next_tuple(self):
        if self.taken == len(self.words):
            self.done()
            return
        word = self.words[self.taken]
        self.taken += 1
        if word == "raise":
            raise RuntimeError("spout broke")
        if word != "idle":
            record_id = {"untracked": None, "numbered": 2**53 + 1}.get(word, word)
            self.emit([word], id=record_id, stream="other" if word == "other" else None)

    def activate(self):
        self.log("activated")

    def deactivate(self):
        self.log("deactivated")


class ReliableSpout(PlainSpout):
    def ack(self, id):
        self.log(f"acked {id}")

    def fail(self, id):
        self.emit(["again"], id=id)


class ResumableSpout(PlainSpout):
    def position(self):
        return str(self.taken)

    def seek(self, position):
        self.taken = int(position)


if __name__ == "__main__" and sys.argv[-1] != "unsupported":
    op_bolt = AsyncOpBolt if "--async" in sys.argv else OpBolt
    programs = {
        "bolt": op_bolt,
        "concurrent": op_bolt,
        "manual": ManualBolt,
        "batch": BatchBolt,
        "stateful": StatefulBolt,
        "windowed": WindowedBolt,
        "resumable-spout": ResumableSpout,
        "spout": ReliableSpout,
        "plain-spout": PlainSpout,
    }
    programs[sys.argv[-1]]().run()
