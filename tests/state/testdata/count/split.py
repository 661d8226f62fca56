import os
import time

from rainband import Bolt

PAUSE = float(os.environ.get("PAUSE", "0"))


class Split(Bolt):
    def process(self, tup):
        if PAUSE:
            time.sleep(PAUSE)
        for word in tup.values[0].split():
            self.emit([word])
            if word == "split-raises":
                raise ValueError("split cannot take this line")
            if word == "split-exits":
                os._exit(7)


Split().run()
