from rainband import Batch, Bolt


class Split(Bolt):
    def process_batch(self, tups: Batch) -> None:
        self.emit_each([word for line in tups.column("line") for word in line.split()])


Split().run()
