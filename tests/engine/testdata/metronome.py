"""Notes each tick in the file `ticks`, and each tuple in `seen`."""

import kit

from rainband import Bolt


class Metronome(Bolt):
    def process(self, tup):
        kit.note("seen")

    def process_tick(self):
        kit.note("ticks")


Metronome().run()
