import json
import os
import time

from rainband import Bolt, Tuple

worker = os.getppid()


class Sink(Bolt):
    def process(self, tup: Tuple) -> None:
        arrival = {
            "number": tup["number"],
            "sent": tup["sent"],
            "arrived": time.time_ns(),
            "spoutWorker": tup["worker"],
            "boltWorker": worker,
        }
        with open(os.environ["ARRIVALS"], "a") as file:
            print(json.dumps(arrival), file=file)


Sink().run()
