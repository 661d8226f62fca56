import asyncio
import json
import threading
import unittest

from rainband import Bolt
from rainband.testing import BoltTester


def start(process=None, conf=None, **members):
    """Return a tester for a bolt made of these methods and attributes."""
    if process:
        members["process"] = process
    return BoltTester(type("Sample", (Bolt,), members)(), fields=["value"], conf=conf)


def anchored(tester):
    return [(each.values[0], [values[0] for values in each.anchors]) for each in tester.emitted]


def failed(tester):
    return [failure.values[0] for failure in tester.failed]


def split(bolt, tup):
    for word in tup["value"].split():
        if word == "raise":
            raise ValueError("bad word")
        bolt.emit([word], stream="upper" if word.isupper() else None)


class AnchoringTest(unittest.TestCase):
    def test_emits_are_anchored_to_their_input(self):
        bolt = start(split)
        bolt.feed(["a b"], [""], ["c"])
        self.assertEqual(anchored(bolt), [("a", ["a b"]), ("b", ["a b"]), ("c", ["c"])])
        self.assertEqual(bolt.acked, [["a b"], [""], ["c"]])

    def test_order_and_anchors_hold_across_streams_gaps_and_flushes(self):
        lines = []
        for number in range(3000):
            lines.append(f"w{number} " * (number % 7) + f"W{number}" * (number % 500 > 490))
            lines += [""] * 100 * (number % 1000 == 0)
        lines.insert(1500, " ".join(f"x{number}" for number in range(8000)))
        bolt = start(split)
        bolt.feed(*([line] for line in lines))
        self.assertEqual(anchored(bolt), [(w, [line]) for line in lines for w in line.split()])
        self.assertEqual(len(bolt.values("upper")), 54)

    def test_a_failure_drops_only_its_own_emits(self):
        bolt = start(split)
        bolt.feed(["a"], ["b B raise"], ["c"])
        self.assertEqual(anchored(bolt), [("a", ["a"]), ("c", ["c"])])
        self.assertEqual(bolt.acked, [["a"], ["c"]])
        self.assertRegex(bolt.failed[0].error, r"(?s)in split\n.*ValueError: bad word")
        self.assertNotIn("_bolt_runner", bolt.failed[0].error)

    def test_a_full_buffer_does_not_leak_the_emits_of_a_failure(self):
        bolt = start(split)
        bolt.feed(*[["kept " * 7], ["lost " * 50 + "raise"]] * 2000)
        self.assertEqual(bolt.values(), [["kept"]] * 14_000)

    def test_a_batch_is_anchored_and_fails_as_a_whole(self):
        def process_batch(bolt, tups):
            bolt.emit(["one"], anchors=tups[0])
            bolt.emit([sum(tup[0] for tup in tups)])

        bolt = start(process_batch=process_batch)
        bolt.feed([1], [2])
        bolt.feed([3], ["x"])
        self.assertEqual(anchored(bolt), [("one", [1]), (3, [1, 2])])
        self.assertEqual(failed(bolt), [3, "x"])

    def test_without_auto_anchor_emits_are_untracked(self):
        bolt = start(split, auto_anchor=False)
        bolt.feed(["a"], ["b"])
        self.assertEqual(anchored(bolt), [("a", []), ("b", [])])

    def test_a_failure_keeps_the_emits_that_other_inputs_rely_on(self):
        held = []

        def process(bolt, tup):
            if tup[0] == "hold":
                held.append(tup)
                return
            bolt.emit(["before the ack"])
            bolt.ack(held[0])
            bolt.emit(["for another"], anchors=held[1])
            bolt.emit(["lost"])
            raise ValueError

        bolt = start(process, auto_ack=False)
        bolt.feed(["hold"], ["hold"], ["go"])
        self.assertEqual(bolt.values(), [["before the ack"], ["for another"]])
        self.assertEqual((bolt.acked, failed(bolt)), ([["hold"]], ["go"]))

    def test_an_error_after_settling_is_still_reported(self):
        def process(bolt, tup):
            bolt.reject(tup, "no good")
            raise ValueError("afterwards")

        bolt = start(process)
        bolt.feed(["a"])
        self.assertEqual(([each.error for each in bolt.rejected], bolt.failed), (["no good"], []))
        self.assertIn("afterwards", bolt.errors[0])

    def test_another_thread_may_emit_and_ack_between_calls(self):
        held = []
        bolt = start(lambda self, tup: held.append((self, tup)), auto_ack=False)
        bolt.feed(["a"])
        sample, tup = held[0]
        thread = threading.Thread(target=lambda: (sample.emit(["late"], None, tup), sample.ack(tup)))
        thread.start()
        thread.join()
        self.assertEqual((anchored(bolt), bolt.acked), ([("late", ["a"])], [["a"]]))


class ValuesTest(unittest.TestCase):
    def test_values_come_out_as_they_went_in(self):
        values = ["紅樓夢 🌧 \u2028", '"\\\n\0', "\nend\n", 2**70, 1.0, -0.0, 1e300, True, None, {"a": [1]}]
        bolt = start(lambda self, tup: self.emit(tup.values))
        bolt.feed(values, [], *([value] for value in values))
        self.assertEqual(repr(bolt.values()), repr([values, [], *([value] for value in values)]))

    def test_later_changes_do_not_reach_an_emit(self):
        def process(bolt, _):
            for values in (["a"], [["a"]]):
                bolt.emit(values)
                if isinstance(values[0], list):
                    values[0].clear()
                values.clear()

        bolt = start(process)
        bolt.feed([1])
        self.assertEqual(bolt.values(), [["a"], [["a"]]])

    def test_a_bad_emit_fails_only_its_input(self):
        cycle = []
        cycle.append(cycle)
        cases = {
            "NaN and Infinity": [1, float("nan")],
            "value 1: NaN and Infinity": [{"deep": [float("inf")]}],
            "lone surrogate '\\ud800'": ["\ud800"],
            "bytes is not JSON serializable": [b"raw"],
            "Circular reference": [cycle],
            "not str: write emit([value])": "word",
            "not dict": {"word": 1},
            "rainband.message.max.bytes is 4096": ["x" * 5000],
        }
        conf = {"rainband.message.max.bytes": 4096}
        for cause, values in cases.items():
            with self.subTest(cause):
                bolt = start(lambda self, tup, bad=values: self.emit(tup[0] or bad), conf)
                bolt.feed([["a"]], [None], [["b"]])
                self.assertEqual((bolt.values(), failed(bolt)), ([["a"], ["b"]], [None]))
                self.assertIn(cause, bolt.failed[0].error)

    def test_mistakes_are_named(self):
        def generator(_, tup):
            yield tup

        cases = {
            "no field 'vaule': source emits ['value']": lambda _, tup: tup["vaule"],
            "values go in one list": lambda self, _: self.emit(["a"], 1),
            "expected an input tuple": lambda self, _: self.emit(["a"], anchors=[1]),
            "task must be a task id": lambda self, _: self.emit(["a"], task="count"),
            "uses yield": generator,
            "nothing awaits sleep": lambda *_: asyncio.sleep(0),
            "needs a finite number": lambda self, _: self.metrics.count("hits", "3"),
        }
        for cause, process in cases.items():
            with self.subTest(cause):
                bolt = start(process)
                bolt.feed(["a"])
                self.assertIn(cause, bolt.failed[0].error)


class LifeTest(unittest.TestCase):
    def test_ticks_and_finish_emit_new_records(self):
        def finish(bolt):
            bolt.emit(["lost"])
            raise ValueError("no totals")

        bolt = start(split, process_tick=lambda self: self.emit(["tick"]), finish=finish)
        bolt.tick()
        self.assertEqual(anchored(bolt), [("tick", [])])
        with self.assertRaisesRegex(RuntimeError, "no totals"):
            bolt.finish()

    def test_declared_config_yields_to_the_topology(self):
        def process(bolt, _):
            bolt.emit([bolt.conf["a"], bolt.conf["b"], bolt.context.tasks("receiver")])

        bolt = start(process, {"b": "pinned"}, config={"a": "declared", "b": "declared"})
        bolt.feed([1])
        self.assertEqual(bolt.values(), [["declared", "pinned", [3]]])

    def test_logs_metrics_and_task_ids(self):
        def process(bolt, tup):
            bolt.metrics.count("seen")
            bolt.metrics.gauge("last", tup[0])
            bolt.log(json.dumps(bolt.emit([1], task=tup[0], need_task_ids=True)), "warn")

        bolt = start(process)
        bolt.feed([8], [9])
        self.assertEqual(bolt.metrics, {"seen": 2, "last": 9})
        self.assertEqual(bolt.logs, [("warn", "[8]"), ("warn", "[9]")])

    def test_misuse_is_refused(self):
        with self.assertRaisesRegex(TypeError, "must define process"):
            start()
        with self.assertRaisesRegex(RuntimeError, "cannot emit from initialize or close"):
            start(split, initialize=lambda self, *_: self.emit(["early"]))
        with self.assertRaisesRegex(RuntimeError, "cannot emit from initialize or close"):
            start(split, close=lambda self: self.emit(["late"])).close()
        with self.assertRaisesRegex(RuntimeError, "not running"):
            Bolt().emit(["a"])


class AsyncTest(unittest.TestCase):
    def test_child_tasks_are_anchored_and_cancellation_fails_one_input(self):
        async def process(bolt, tup):
            async def emit(word):
                await asyncio.sleep(0)
                if word == "cancel":
                    raise asyncio.CancelledError
                bolt.emit([word])

            await asyncio.gather(*map(emit, tup[0].split()))

        with start(process) as bolt:
            bolt.feed(["a b"], ["lost cancel"], ["c"])
        self.assertEqual(anchored(bolt), [("a", ["a b"]), ("b", ["a b"]), ("c", ["c"])])
        self.assertEqual(failed(bolt), ["lost cancel"])

    def test_a_task_that_outlives_its_input_is_not_anchored_to_the_next(self):
        async def straggle(bolt):
            bolt.emit(["late"])

        async def process(bolt, tup):
            if tup[0] == "first":
                bolt.straggler = asyncio.create_task(straggle(bolt))
            else:
                await bolt.straggler

        with start(process) as bolt:
            bolt.feed(["first"], ["second"])
        self.assertEqual(anchored(bolt), [("late", [])])
