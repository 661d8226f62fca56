from rainband import Bolt, Tuple


class Upper(Bolt):
    def process(self, tup: Tuple) -> None:
        self.emit([tup["request"], tup["args"].upper()])


Upper().run()
