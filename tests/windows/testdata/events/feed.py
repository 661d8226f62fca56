"""Emits the lines of input.txt as it grows, until the line `end`. The file `committed` has the last acked id."""

from pathlib import Path

from rainband import Spout


class Feed(Spout):
    def initialize(self, conf, context):
        self.lines, self.sent = [], 0

    def next_tuple(self):
        if self.sent >= len(self.lines):
            self.lines = Path("input.txt").read_text().split("\n")[:-1]
        elif self.lines[self.sent] == "end":
            self.done()
        else:
            self.emit([self.lines[self.sent]], id=self.sent + 1)
            self.sent += 1

    def ack(self, id):
        if id == self.sent:
            Path("committed").write_text(str(id))

    def position(self):
        return self.sent

    def seek(self, position):
        self.sent = position


Feed().run()
