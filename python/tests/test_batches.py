import random
import threading
import unittest

from rainband import Bolt
from rainband.testing import BoltTester


def start(fields=("value",), conf=None, **members):
    return BoltTester(type("Sample", (Bolt,), members)(), fields=fields, conf=conf)


def watch_messages(bolt):
    """Return a list that gains each message that the bolt writes."""
    messages, write = [], bolt._runner.wire.write
    bolt._runner.wire.write = lambda *frames: (messages.extend(b"".join(frames).splitlines()), write(*frames))
    return messages


def on_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


def odd_values(seed):
    """Return runs of values that take each way through the encoder."""
    rng = random.Random(seed)
    values = []
    for _ in range(12):
        alphabet = rng.choice(["ab", 'a"\\],[', "aé雨😀", "a\0\n\x7f\u2028"])
        longest = rng.choice([3, 200, 900])
        values += ["".join(rng.choices(alphabet, k=rng.randrange(longest))) for _ in range(rng.randrange(300))]
        values += rng.choice([[], [], [1], [None, ["a"], {"b": 1.5}]])
    return values


class EncodingTest(unittest.TestCase):
    def test_every_value_arrives_as_it_was(self):
        ways = {
            "emit": {"process": lambda bolt, tup: bolt.emit(tup.values)},
            "emit in a batch": {"process_batch": lambda bolt, tups: [bolt.emit(tup.values) for tup in tups]},
            "emit_each": {"process_batch": lambda bolt, tups: bolt.emit_each(tups.column("value"))},
        }
        for seed in range(8):
            rows = [[value] for value in odd_values(seed)]
            for name, members in ways.items():
                with self.subTest(name, seed=seed):
                    bolt = start(**members)
                    for at in range(0, len(rows), 400):
                        bolt.feed(*rows[at : at + 400])
                    self.assertEqual(bolt.values(), rows)


class BufferTest(unittest.TestCase):
    LIMIT = 1 << 16

    def start(self, **members):
        return start(conf={"rainband.message.max.bytes": self.LIMIT}, **members)

    def test_short_strings_never_add_up_to_a_message_over_the_limit(self):
        bolt = self.start(process=lambda bolt, _: [bolt.emit(["\x01" * 127]) for _ in range(2000)])
        messages = watch_messages(bolt)
        bolt.feed(["go"])
        self.assertEqual(len(bolt.values()), 2000)
        self.assertLess(max(map(len, messages)), self.LIMIT)

    def test_emits_leave_a_long_turn_that_keeps_asking_for_time(self):
        held = []

        def process(sample, _):
            for count in range(1, 501):
                sample.emit(["x" * 200])
                sample.extend()
                held.append(200 * (count - len(bolt.emitted)))

        bolt = self.start(process=process)
        bolt.feed(["go"])
        self.assertEqual(len(bolt.values()), 500)
        self.assertLess(max(held), self.LIMIT)

    def test_what_other_threads_emit_in_a_call_is_split_to_fit(self):
        counts = [0, 1000, 0, 0, 1, 500, 0]
        rows = [[str(number).zfill(200)] for number in range(1000)]
        for stream in None, "other":

            def process(sample, tup, stream=stream):
                on_thread(lambda: [sample.emit(row, stream) for row in rows[: counts[tup[0]]]])

            bolt = self.start(process=process)
            messages = watch_messages(bolt)
            bolt.feed(*([turn] for turn in range(len(counts))))
            wanted = [(row, [[turn]]) for turn, count in enumerate(counts) for row in rows[:count]]
            self.assertEqual([(each.values, each.anchors) for each in bolt.emitted], wanted)
            self.assertLess(max(map(len, messages)), self.LIMIT)

    def test_what_another_thread_emits_after_the_last_turn_is_a_new_record(self):
        bolt = start(process=lambda sample, tup: sample.emit(tup.values))
        sample, outbox = bolt._runner.bolt, bolt._runner.outboxes[0]
        close = outbox.close
        outbox.close = lambda: (on_thread(lambda: sample.emit(["late"])), close())
        bolt.feed(["a"])
        self.assertEqual([(each.values, each.anchors) for each in bolt.emitted], [(["a"], [["a"]]), (["late"], [])])

    def test_anchors_in_the_place_of_the_stream_are_explained(self):
        bolt = start(process=lambda sample, tup: sample.emit(["a"], [tup]))
        bolt.feed(["go"])
        self.assertIn("stream must be a name", bolt.failed[0].error)


class EmitEachTest(unittest.TestCase):
    def test_tuples_are_anchored_to_the_input_and_keep_their_order(self):
        def process(bolt, tup):
            bolt.emit(["<"])
            bolt.emit_each(tup[0].split())
            bolt.emit_each(iter([len(tup[0])]), stream="lengths")

        bolt = start(process=process)
        bolt.feed(["a b"], [""], ["c"])
        self.assertEqual(
            [(each.values[0], each.anchors[0][0]) for each in bolt.emitted],
            [
                ("<", "a b"),
                ("a", "a b"),
                ("b", "a b"),
                (3, "a b"),
                ("<", ""),
                (0, ""),
                ("<", "c"),
                ("c", "c"),
                (1, "c"),
            ],
        )
        self.assertEqual(bolt.values("lengths"), [[3], [0], [1]])

    def test_a_bad_value_fails_its_input_alone(self):
        given = {"good": ["a"], "surrogate": ["b", "\ud800"], "text": "abc"}
        bolt = start(process=lambda bolt, tup: bolt.emit_each(given[tup[0]]))
        bolt.feed(["surrogate"], ["good"], ["text"])
        self.assertEqual(bolt.values(), [["a"]])
        self.assertIn("lone surrogate", bolt.failed[0].error)
        self.assertIn("takes a list of values, not str", bolt.failed[1].error)


class InputTest(unittest.TestCase):
    def test_a_batch_gives_columns_and_tuples(self):
        for fields, rows in (("a",), [[1], [[2]]]), (("b", "a"), [[0, 1], [0, [2]]]):
            seen = []
            start(fields, process_batch=lambda _, tups, seen=seen: seen.append(tups)).feed(*rows)
            (tups,) = seen
            self.assertEqual((tups.column("a"), tups.column(-1), len(tups)), ([1, [2]], [1, [2]], 2))
            self.assertEqual([tup.values for tup in tups], rows)
            self.assertEqual(tups[1:], [tups[-1]])
            self.assertRaisesRegex(KeyError, "no field 'c'", tups.column, "c")
            self.assertRaises(IndexError, tups.column, 2)

    def test_a_tuple_that_is_kept_stays_as_it_was(self):
        kept, lists = [], []

        def process(_, tup):
            lists.append(tup.values)
            if tup[0] % 3 == 0:
                kept.append(tup)

        start(process=process).feed(*([n] for n in range(8)))
        self.assertEqual([(tup.id, tup.values) for tup in kept], [(1, [0]), (4, [3]), (7, [6])])
        self.assertEqual(lists, [[n] for n in range(8)])


class RegroupingTest(unittest.TestCase):
    def test_each_receiver_gets_its_tuples_in_order_from_few_messages(self):
        def process(bolt, tup):
            stream, task = tup[0]
            bolt.emit([tup.id], stream=stream, task=task)

        targets = {"default": {"a": {}}, "left": {"b": {}}, "both": {"a": {}, "b": {}}, "direct": {"c": {}}}
        reach = {None: [4], "left": [5], "both": [4, 5]}
        routes = [[None, None], ["left", None], ["direct", 6], ["direct", 7]]
        for choices, most_messages in (routes, 4), ([*routes, ["both", None]], 400):
            bolt = BoltTester(
                type("Sample", (Bolt,), {"process": process})(), ["route"], tasks={4: "a", 5: "b", 6: "c", 7: "c"}
            )
            bolt._runner.context.raw["stream->target->grouping"] = targets
            bolt._runner.routes[None, None].receivers = [4]
            written = watch_messages(bolt)
            sent = random.Random(1).choices(choices, k=500)
            bolt.feed(*([route] for route in sent))
            for receiver in range(4, 8):
                wanted = [n for n, (stream, task) in enumerate(sent, 1) if receiver in reach.get(stream, [task])]
                self.assertEqual([each.values[0] for each in bolt.emitted if each.values[0] in wanted], wanted)
            for each in bolt.emitted:
                self.assertEqual(each.anchors, [[sent[each.values[0] - 1]]])
            self.assertLessEqual(b"".join(written).count(b'"emit"'), most_messages)
