"""Passes tuples on, in ways that the component's configuration chooses."""

import time

from rainband import Bolt


class Step(Bolt):
    def process(self, tup):
        n = tup["n"]
        time.sleep(self.conf.get("sleep", 0))
        if n == self.conf.get("poison"):
            raise ValueError("poisoned")
        if self.conf.get("chatty"):
            self.log(f"debug of {n}", "debug")
            self.log(f"info of {n}")
        if self.conf.get("counts"):
            self.state[tup["text"]] = self.state.get(tup["text"], 0) + 1
        self.metrics.count("seen")
        if self.context.outputs:
            self.emit(tup.values)
        if "tens" in self.context.outputs and n % 10 == 0:
            self.emit([n], stream="tens")


Step().run()
