"""Emits the numbers from 1 to the setting `count`, or without end, and notes its acks in the file `acks`."""

import kit

from rainband import Spout


class Source(Spout):
    def initialize(self, conf, context):
        self.last = 0

    def next_tuple(self):
        if self.last == self.conf.get("count"):
            self.done()
            return
        self.last += 1
        self.emit([self.last], id=None if self.conf.get("untracked") else self.last)

    def ack(self, id):
        if not self.conf.get("quiet"):
            kit.note("acks", id)


if __name__ == "__main__":
    Source().run()
