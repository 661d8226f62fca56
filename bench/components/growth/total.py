"""Emits at the end how many tuples it got. The argument is tuples, windows, or state, which keeps a key for each."""

import sys

from rainband import Bolt, Tuple, Window


class Total(Bolt):
    total = 0

    def process(self, tup: Tuple) -> None:
        self.total += 1

    def finish(self) -> None:
        self.emit([self.total])


class Windows(Bolt):
    total = 0
    finish = Total.finish

    def process_window(self, window: Window) -> None:
        self.total += len(window.tuples)


class State(Total):
    def process(self, tup: Tuple) -> None:
        self.state[tup.values[1]] = tup.values[0]
        self.total += 1


{"tuples": Total, "windows": Windows, "state": State}[sys.argv[1]]().run()
