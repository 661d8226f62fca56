from rainband import Bolt, Tuple


class Keys(Bolt):
    def process(self, tup: Tuple) -> None:
        key = tup.values[0]
        self.state[key] = self.state.get(key, 0) + 1

    def finish(self) -> None:
        self.emit([sum(self.state.values())])


Keys().run()
