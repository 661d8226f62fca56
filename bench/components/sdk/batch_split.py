from rainband import Bolt, Tuple


class Split(Bolt):
    def process_batch(self, tups: list[Tuple]) -> None:
        emit = self.emit
        for tup in tups:
            for word in tup.values[0].split():
                emit([word])


Split().run()
