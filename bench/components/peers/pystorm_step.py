import sys

import job
from pystorm import Bolt, Tuple


class Step(Bolt):
    def process(self, tup: Tuple) -> None:
        for value in function(tup.values[0]):
            self.emit([value])


class Count(Bolt):
    def process(self, tup: Tuple) -> None:
        function(tup.values[0])


counting = sys.argv[1] == "count"
function = job.counter() if counting else job.FUNCTIONS[sys.argv[1]]
(Count() if counting else Step()).run()
