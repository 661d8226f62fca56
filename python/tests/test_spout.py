import unittest

from rainband import Spout
from rainband.testing import SpoutTester


class Records(Spout):
    def __init__(self, *records):
        self.records = list(records)
        self.heard = []

    def next_tuple(self):
        if self.records:
            self.emit(*self.records.pop(0))
        else:
            self.done()

    def ack(self, id):
        self.heard.append(id)

    def fail(self, id):
        self.emit(["again"], id=id)


class SpoutTest(unittest.TestCase):
    def test_it_is_asked_for_no_more_than_is_wanted(self):
        spout = SpoutTester(Records(*(([number], number) for number in range(5))))
        self.assertEqual((spout.pull(2), spout.ended), ([[0], [1]], False))
        self.assertEqual((spout.pull(), spout.ended), ([[2], [3], [4]], True))

    def test_ids_come_back_as_the_same_objects(self):
        ids = [0, "", 2**70, "é\ud800", ("topic", 3), object(), b"raw", 1.5, ["list"]]
        records = Records(*((["a"], id) for id in ids))
        spout = SpoutTester(records)
        spout.pull()
        spout.fail(*ids)
        spout.ack(*ids)
        self.assertEqual(spout.values(), [["a"]] * len(ids) + [["again"]] * len(ids))
        self.assertEqual(records.heard, ids)
        for heard, id in zip(records.heard[3:], ids[3:]):
            self.assertIs(heard, id)

    def test_streams_keep_their_order(self):
        spout = SpoutTester(Records((["a"], 1), (["b"], None, "other"), (["c"], 3, None, 7)))
        spout.pull()
        self.assertEqual(
            [(each.values, each.id, each.stream, each.task) for each in spout.emitted],
            [(["a"], 1, "default", None), (["b"], None, "other", None), (["c"], 3, "default", 7)],
        )

    def test_a_bad_value_costs_only_its_record(self):
        spout = SpoutTester(Records((["a"], 1), ([{1}], 2), (["c"], 3)))
        self.assertEqual(spout.pull(), [["a"], ["c"]])
        self.assertIn("set is not JSON serializable", spout.errors[0])

    def test_a_bare_value_is_refused(self):
        with self.assertRaisesRegex(TypeError, r"write emit\(\[value\]\)"):
            SpoutTester(Records(("word", 1))).pull()
