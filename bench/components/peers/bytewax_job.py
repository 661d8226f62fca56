"""The job on Bytewax. Each process reads its own files, and count_final adds up each batch before it is exchanged."""

import socket
from pathlib import Path

import bytewax.operators as op
import job
from bytewax.connectors.files import DirSource
from bytewax.dataflow import Dataflow
from bytewax.inputs import DynamicSource, StatelessSourcePartition
from bytewax.outputs import DynamicSink, StatelessSinkPartition

span = job.Span()


class Feed(DynamicSource, StatelessSourcePartition):
    """Blocks until lines come, which is sooner than Bytewax would poll again, and holds up nothing with one worker."""

    def build(self, step_id: str, worker_index: int, worker_count: int) -> "Feed":
        self.connection = socket.create_connection(("127.0.0.1", job.settings["port"]))
        self.rest = b""
        return self

    def next_batch(self) -> list[str]:
        data = self.connection.recv(1 << 16)
        if not data:
            raise StopIteration
        *lines, self.rest = (self.rest + data).split(b"\n")
        return [line.decode() for line in lines]


class Totals(DynamicSink, StatelessSinkPartition):
    def build(self, step_id: str, worker_index: int, worker_count: int) -> "Totals":
        return self

    def write_batch(self, items: list[tuple[str, int]]) -> None:
        span.counts.update(items)

    def close(self) -> None:
        span.end()


def begin(batch: list[str]) -> list[str]:
    span.begin()
    return batch


flow = Dataflow("job")
if job.settings["port"]:
    stream = op.input("lines", flow, Feed())
else:
    files = DirSource(Path("parts"), batch_size=job.settings["in_flight"])
    stream = op.flat_map_batch("begin", op.input("lines", flow, files), begin)
for index, step in enumerate(job.settings["steps"]):
    stream = op.flat_map(f"step{index}", stream, job.FUNCTIONS[step["function"]])
if job.settings["port"]:
    count = job.counter()
    op.inspect("count", stream, lambda _, word: count(word))
else:
    op.output("totals", op.count_final("count", stream, lambda value: value), Totals())
