"""Adds each order to its customer's running total."""

from rainband import Bolt, Tuple


class Total(Bolt):
    def process(self, tup: Tuple) -> None:
        customer, cents = tup.values
        orders, total = self.state.get(customer, (0, 0))
        self.state[customer] = [orders + 1, total + cents]
        self.emit([customer, orders + 1, total + cents])


Total().run()
