"""Turns `KEY TIME ID` into a tuple. At the id in the file `crash` it exits or raises, once."""

import os
from pathlib import Path

from rainband import Bolt

crash = Path("crash")
how, fatal = crash.read_text().split() if crash.exists() else (None, None)


class Parse(Bolt):
    def process(self, tup):
        key, at, number = tup["line"].split()
        if number == fatal and crash.exists():
            crash.unlink()
            if how == "exit":
                os._exit(1)
            raise RuntimeError("a passing fault")
        self.emit([key, at, int(number)])


Parse().run()
