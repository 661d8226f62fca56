import storm


class Picky(storm.BasicBolt):
    def process(self, tup):
        if tup.values[0] == "7":
            raise ValueError("seven is not welcome")
        storm.emit(tup.values)


Picky().run()
