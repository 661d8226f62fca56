from count import Count

from rainband import Bolt, Tuple


class BatchCount(Bolt):
    initialize = Count.initialize
    finish = Count.finish

    def process_batch(self, tups: list[Tuple]) -> None:
        counts = self.counts
        for tup in tups:
            word = tup.values[0]
            counts[word] = counts.get(word, 0) + 1


BatchCount().run()
