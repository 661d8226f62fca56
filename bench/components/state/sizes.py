from rainband import Bolt, Window


class Sizes(Bolt):
    def process_window(self, window: Window) -> None:
        self.emit([len(window.tuples)])


Sizes().run()
