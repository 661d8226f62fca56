from rainband import Bolt


class Collect(Bolt):
    def process_window(self, window):
        self.emit([window.key, window.start, window.end, [tup["id"] for tup in window.tuples]])


Collect().run()
