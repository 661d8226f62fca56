from rainband import Bolt, Tuple


class Add(Bolt):
    def process(self, tup: Tuple) -> None:
        request, found, parts = tup
        counts = self.state.setdefault(request, [])
        counts.append(found)
        if len(counts) == parts:
            self.emit([request, sum(counts)])
            del self.state[request]


Add().run()
