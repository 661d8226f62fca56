"""Adds $STAMP to each id, more slowly than they come, so that some are always on their way."""

import os
import time

from rainband import Bolt

STAMP = os.environ["STAMP"]


class Stamp(Bolt):
    def initialize(self, conf, context):
        print(f"stamping with {STAMP} \x1b[2J")
        if STAMP == "broken":
            raise RuntimeError("out of ink \x1b[2J")

    def process(self, tup):
        time.sleep(3600 if STAMP == "stuck" else 0.05)
        self.emit([tup["id"], STAMP])


Stamp().run()
