import sys

from rainband import Spout


class Follow(Spout):
    """Emits the numbers of a growing file, and resumes from an offset."""

    def initialize(self, conf, context):
        self.file = open(sys.argv[1], "rb")  # noqa: SIM115 - it lasts as long as the process
        self.offset = 0

    def next_tuple(self):
        self.file.seek(self.offset)
        line = self.file.readline()
        if line.endswith(b"\n"):
            self.offset += len(line)
            self.emit([int(line)], id=int(line))

    def position(self):
        return self.offset

    def seek(self, position):
        self.offset = position


Follow().run()
