"""The job on Pathway. The argument is python, for steps in Python, or native, to only count the lines."""

import socket
import sys
from collections.abc import Callable, Iterable

import job
import pathway as pw

# With no licence key and no monitoring server, Pathway checks no licence and sends no telemetry.
pw.set_license_key(None)
pw.set_monitoring_config(server_endpoint=None)

span = job.Span()


class Feed(pw.io.python.ConnectorSubject):
    def run(self) -> None:
        with socket.create_connection(("127.0.0.1", job.settings["port"])) as connection:
            for line in connection.makefile(encoding="utf-8"):
                self.next(data=line)


def flat_map(table: pw.Table, function: Callable[[str], Iterable[str]]) -> pw.Table:
    @pw.udf(deterministic=True, max_batch_size=job.settings["in_flight"])
    def step(values: list[str]) -> list[list[str]]:
        span.begin()
        return [list(function(value)) for value in values]

    return table.select(data=step(pw.this.data)).flatten(pw.this.data)


def note_total(key: object, row: dict, time: int, is_addition: bool) -> None:
    if is_addition:
        span.counts[row["data"]] = row["count"]


if job.settings["port"]:
    table = pw.io.python.read(Feed(), schema=pw.schema_from_types(data=str), autocommit_duration_ms=1)
else:
    table = pw.io.plaintext.read("parts", mode="static")
native = sys.argv[1] == "native"
if not native:
    for step in job.settings["steps"]:
        table = flat_map(table, job.FUNCTIONS[step["function"]])
if job.settings["port"]:
    count = job.counter()
    pw.io.subscribe(table, lambda key, row, time, is_addition: count(row["data"]))
else:
    pw.io.subscribe(table.groupby(pw.this.data).reduce(pw.this.data, count=pw.reducers.count()), note_total)
if native:
    span.begin()
pw.run(monitoring_level=pw.MonitoringLevel.NONE, runtime_typechecking=False)
span.end()
