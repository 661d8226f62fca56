from rainband import Bolt, Tuple


class Split(Bolt):
    def process(self, tup: Tuple) -> None:
        """Emits are anchored to tup. Returning acks it, and raising fails it."""
        for word in tup["line"].split():
            self.emit([word])


if __name__ == "__main__":
    Split().run()
