import re

from rainband import Bolt, Tuple

WORD = re.compile(r"[^\W\d_]+")


class Split(Bolt):
    def process(self, tup: Tuple) -> None:
        for word in WORD.findall(tup["line"]):
            self.emit([word])


Split().run()
