import os
from pathlib import Path

from rainband import Bolt

MENDED = Path(os.environ["SHARED"], "mended")


class Split(Bolt):
    def process(self, tup):
        for word in tup.values[0].split():
            if word == "poison" and not MENDED.exists():
                raise ValueError("split cannot take poison")
            self.emit([word])


Split().run()
