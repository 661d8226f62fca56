import storm


class Sentences(storm.Spout):
    """Emits each line of a file once, and again if it fails."""

    def initialize(self, conf: dict, context: dict) -> None:
        with open(conf["sentences.file"], encoding="utf-8") as file:
            self.lines = file.read().splitlines()
        self.waiting = list(range(len(self.lines)))

    def nextTuple(self) -> None:
        if self.waiting:
            number = self.waiting.pop()
            storm.emit([self.lines[number]], id=str(number))

    def fail(self, number: str) -> None:
        self.waiting.append(int(number))


Sentences().run()
