from pathlib import Path

from rainband import Bolt, Tuple

NAMES = {name.casefold(): name for name in Path("names.txt").read_text(encoding="utf-8-sig").split()}


class Match(Bolt):
    def process(self, tup: Tuple) -> None:
        if name := NAMES.get(tup["word"].casefold()):
            self.emit([name])


Match().run()
