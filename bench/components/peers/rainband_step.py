"""A step of the job on Rainband. The argument is its place among the steps; the one after the last is the count."""

import sys

import job

from rainband import Bolt, Tuple

span = job.Span()


class Step(Bolt):
    def process(self, tup: Tuple) -> None:
        for value in function(tup.values[0]):
            self.emit([value])


class FirstStep(Bolt):
    def process(self, tup: Tuple) -> None:
        if not span.first:
            span.begin()
        for value in function(tup.values[0]):
            self.emit([value])

    def finish(self) -> None:
        span.end()


class Count(Bolt):
    def process(self, tup: Tuple) -> None:
        counts, value = span.counts, tup.values[0]
        counts[value] = counts.get(value, 0) + 1

    def finish(self) -> None:
        span.end()


class TimedCount(Bolt):
    def process(self, tup: Tuple) -> None:
        count(tup.values[0])


place, steps = int(sys.argv[1]), job.settings["steps"]
if place < len(steps):
    function = job.FUNCTIONS[steps[place]["function"]]
    (Step() if place else FirstStep()).run()
elif job.settings["port"]:
    count = job.counter()
    TimedCount().run()
else:
    Count().run()
