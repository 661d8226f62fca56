from count import Count

from rainband import Batch, Bolt


class BatchCount(Bolt):
    initialize = Count.initialize
    finish = Count.finish

    def process_batch(self, tups: Batch) -> None:
        counts = self.counts
        for word in tups.column("word"):
            counts[word] = counts.get(word, 0) + 1


BatchCount().run()
