import math
import unittest
from collections import Counter

from rainband import Bolt, Spout
from rainband.testing import BoltTester, SpoutTester


def bolt(**methods):
    return type("Tested", (Bolt,), methods)()


def append(self, tup):
    key, item = tup
    self.state.setdefault(key, []).append(item)
    self.emit([key, len(self.state[key])])
    if item == "poison":
        raise ValueError(item)


class StateTest(unittest.TestCase):
    def test_a_failed_tuple_leaves_no_trace(self):
        async def append_later(self, tup):
            append(self, tup)

        for process in (append, append_later):
            with self.subTest(process.__name__), BoltTester(bolt(process=process), state={"a": [0]}) as tester:
                tester.feed(["a", 1], ["a", "poison"], ["b", "poison"], ["a", 2])
                tester.feed(["a", 3])
                self.assertEqual(tester.state, {"a": [0, 1, 2, 3]})
                self.assertEqual(tester.values(), [["a", 2], ["a", 3], ["a", 4]])
                self.assertEqual(len(tester.failed), 2)

    def test_scalars_under_awkward_strings(self):
        def process(self, tup):
            self.state[tup[0]] = tup[1]

        entries = {'],["': "],[", "é\n": None, "": 1.0, "}": True}
        tester = BoltTester(bolt(process=process), state=True)
        tester.feed(*map(list, entries.items()))
        self.assertEqual(repr(tester.state), repr(entries))

    def test_keys_are_told_apart_as_json(self):
        def finish(self):
            for key, items in self.state.items():
                self.emit([repr(key), len(items)])

        tester = BoltTester(bolt(process=append, finish=finish), state=True)
        for key in (1, 1.0, True, "1", None, ["a", 1], ["a", True], {"x": [1]}, {"x": [1.0]}):
            tester.feed([key, 0])
        tester.emitted.clear()
        tester.finish()
        want = {"1": 2, "True": 1, "'1'": 1, "None": 1, "('a', 1)": 1, "('a', True)": 1, "{'x': (1,)}": 2}
        self.assertEqual(dict(tester.values()), want)

    def test_changes_through_iteration_are_saved(self):
        def tick(self):
            for value in self.state.values():
                value["n"] += 1
            self.state.pop(("b", 1), None)

        tester = BoltTester(bolt(process=append, process_tick=tick), state={"a": {"n": 0}, ("b", 1): {"n": 0}})
        tester.tick()
        tester.tick()
        self.assertEqual(tester.state, {"a": {"n": 2}})

    def test_values_that_json_would_change_fail_their_tuple(self):
        loop = []
        loop.append(loop)
        bad = [{1}, {1: 2}, (1, 2), [{"a": Counter()}], math.nan, b"x", "\ud800", loop, "x" * 2000]

        def process(self, tup):
            self.state["k"] += 1
            if tup[0] >= 0:
                self.state[str(tup[0])] = bad[tup[0]]

        tester = BoltTester(bolt(process=process), conf={"rainband.message.max.bytes": 1024}, state={"k": 0})
        tester.feed([-1], *([n] for n in range(len(bad))), [-1])
        self.assertEqual(tester.state, {"k": 2})
        self.assertEqual([failure.values for failure in tester.failed], [[n] for n in range(len(bad))])
        self.assertIn("cannot save state['0']: a set would not come back", tester.failed[0].error)

    def test_a_change_through_an_old_reference_fails(self):
        def process(self, tup):
            if tup[0] == "keep":
                self.kept = self.state["k"]["inner"]
            elif tup[0] == "change":
                self.kept.append(1)

        tester = BoltTester(bolt(process=process), state={"k": {"inner": []}})
        for step in ("keep", "idle", "change", "idle"):
            tester.feed([step])
        self.assertEqual([failure.values for failure in tester.failed], [["change"]])
        self.assertIn("a reference kept from an earlier call", tester.failed[0].error)
        self.assertEqual(tester.state, {"k": {"inner": []}})

    def test_a_change_through_the_oldest_of_many_references_fails(self):
        def process(self, tup):
            if tup[0] == "change":
                kept[0].append(1)
            else:
                kept.append(self.state.setdefault(tup[0], []))

        kept = []
        tester = BoltTester(bolt(process=process), state=True)
        tester.feed(*([n] for n in range(1000)))
        tester.feed(["change"])
        self.assertIn("a reference kept from an earlier call", tester.failed[0].error)
        tester.feed(*([n] for n in range(1000, 5000)))
        tester.feed([5000])
        self.assertIn("keeps references to over 4096", tester.errors[-1])

    def test_values_that_nobody_kept_are_not_watched(self):
        tester = BoltTester(bolt(process=append), state=True)
        tester.feed(*([n, {"a": []}] for n in range(50)))
        tester.tick()
        self.assertEqual(tester._runner.state._watched, [])

    def test_misuse_is_named(self):
        tester = BoltTester(bolt(process=append))
        tester.feed(["a", 1])
        self.assertIn("give it `state: true`", tester.failed[0].error)
        with self.assertRaisesRegex(RuntimeError, "not in initialize"):
            BoltTester(bolt(process=append, initialize=lambda self, *_: self.state.get("a")), state=True)
        with self.assertRaisesRegex(TypeError, "replaces self.state"):
            BoltTester(bolt(process=append, initialize=lambda self, *_: setattr(self, "state", {})), state=True)
        with self.assertRaisesRegex(TypeError, "define process_window"):
            BoltTester(bolt(process=append), window=True)

    def test_expired_keys_reach_the_hook(self):
        def expired(self, key, value):
            self.emit([key == ("a", 1), value, key in self.state])

        tester = BoltTester(bolt(process=append, process_expired=expired), state={("a", 1): [5]})
        tester.expire(("a", 1))
        self.assertEqual(tester.values(), [[True, [5], False]])

    def test_a_window(self):
        def process_window(self, window):
            self.emit([window.key, window.start, window.end, sum(tup["n"] for tup in window.tuples)])

        tester = BoltTester(bolt(process_window=process_window), fields=["n"], window=True)
        tester.feed_window([1], [2], key="a", start=0, end=1000)
        self.assertEqual(tester.values(), [["a", 0, 1000, 3]])


class Numbers(Spout):
    sent = 0

    def next_tuple(self):
        self.sent += 1
        self.emit([self.sent])

    def position(self):
        return {"sent": self.sent}

    def seek(self, position):
        self.sent = position["sent"]


class PositionTest(unittest.TestCase):
    def test_a_spout_resumes(self):
        first = SpoutTester(Numbers())
        first.pull(2)
        self.assertEqual(SpoutTester(Numbers(), position=first.position()).pull(1), [[3]])

    def test_a_field_named_position_is_left_alone(self):
        self.assertEqual(SpoutTester(type("Plain", (Numbers,), {"position": 0, "seek": Spout.seek})()).pull(1), [[1]])

    def test_misuse_is_named(self):
        with self.assertRaisesRegex(TypeError, "both position and seek"):
            SpoutTester(type("Half", (Numbers,), {"seek": Spout.seek})())
        with self.assertRaisesRegex(ValueError, "cannot save the position"):
            SpoutTester(type("Odd", (Numbers,), {"position": lambda _: {0: 5}})()).position()
