"""Labels each number with the version of its code. Files in the shared folder make it misbehave."""

import os
import sys
import time
from pathlib import Path

from rainband import Bolt

SHARED = Path(os.environ["SHARED"])
VERSION = Path("version").read_text().strip()
if VERSION == "broken":
    sys.exit("this version cannot start")


class Relay(Bolt):
    def initialize(self, conf, context):
        print("a relay has opened", file=sys.stderr)

    def process(self, tup):
        while (SHARED / "hold").exists():
            time.sleep(0.01)
        try:
            (SHARED / "crash").unlink()
        except FileNotFoundError:
            self.emit([tup.values[0], VERSION, os.getppid()])
        else:
            print("the last words of a relay", file=sys.stderr, flush=True)
            os._exit(7)


Relay().run()
