"""Emits numbered records, up to `limit` if that is set, and says how many are left."""

import time

from rainband import Spout


class Numbers(Spout):
    n = 0

    def next_tuple(self):
        limit = self.conf.get("limit")
        if limit is not None:
            self.metrics.gauge("lag", limit - self.n)
            if self.n == limit:
                return
        time.sleep(self.conf.get("pause", 0))
        self.n += 1
        self.emit([self.n, self.conf.get("text", "plain") * self.conf.get("repeat", 1)], id=self.n)

    def position(self):
        return self.n

    def seek(self, position):
        self.n = position or 0


Numbers().run()
