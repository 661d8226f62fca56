from math import isqrt

from rainband import Bolt, Tuple


def is_prime(number: int) -> bool:
    return number > 1 and all(number % factor for factor in range(2, isqrt(number) + 1))


class Search(Bolt):
    def process(self, tup: Tuple) -> None:
        self.extend(secs=600)
        found = sum(map(is_prime, range(tup["start"], tup["stop"])))
        self.emit([tup["request"], found, tup["parts"]])


Search().run()
