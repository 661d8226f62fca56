from rainband import Bolt, Tuple

PARTS = 16
LARGEST = 20_000_000


class Divide(Bolt):
    def process(self, tup: Tuple) -> None:
        text = tup["args"].strip()
        if not text.isdecimal() or int(text) > LARGEST:
            self.reject(tup, f"the argument must be a whole number up to {LARGEST}")
            return
        limit = int(text)
        for part in range(PARTS):
            self.emit([tup["request"], limit * part // PARTS, limit * (part + 1) // PARTS, PARTS])


Divide().run()
