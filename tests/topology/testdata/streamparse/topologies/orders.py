from shop.components import Orders, Report, Total
from streamparse import Grouping, Topology

print("a module may print as it loads")


class Shop(Topology):
    config = {"shop.label": "${literal}"}  # noqa: RUF012 - streamparse reads a dict from the class
    orders = Orders.spec()
    total = Total.spec(inputs={orders: Grouping.fields("item")}, par={"dev": 2, "prod": 4}, config={"shop.least": 1})
    report = Report.spec(inputs={total: Grouping.GLOBAL, total["refused"]: Grouping.SHUFFLE})
