"""What every contestant runs: the settings in job.json, the steps' functions, and the ways to report."""

import json
import os
import time
import zlib
from collections.abc import Callable, Iterable
from typing import Any

from meter import Meter

with open(os.path.join(os.path.dirname(__file__), "job.json")) as file:
    settings: dict[str, Any] = json.load(file)
os.chdir(settings["dir"])  # Storm and Flink start their workers elsewhere.

STAMP = "@due:"
WINDOW_MILLIS = 10_000
REGIONS = {f"u{user}": f"r{user % 20}" for user in range(1000)}


def parse(line: str) -> Iterable[str]:
    """Parse an event, drop it if it is a ping, look up its region, and name its window."""
    event = json.loads(line)
    if event["kind"] == "ping":
        return ()
    return (f"{REGIONS[event['user']]}/{event['time'] // WINDOW_MILLIS}",)


def mark(text: str) -> Iterable[str]:
    return (text + "+",)


def checksum(text: str) -> Iterable[str]:
    return (str(zlib.crc32(text.encode())),)


FUNCTIONS: dict[str, Callable[[str], Iterable[str]]] = {
    "split": str.split,
    "parse": parse,
    "mark": mark,
    "checksum": checksum,
}


def write(name: str, **report: object) -> None:
    with open(f".{name}", "w") as file:
        json.dump(report, file)
    os.rename(f".{name}", name)


class Stopwatch:
    """Counts words, and notes how late each line's stamp arrives. The first only shows that the job is running."""

    def __init__(self) -> None:
        self.counts: dict[str, int] = {}
        self.delays: list[int] = []
        self.left: int = settings["words"] + settings["lines"]
        self.ready = False

    def count(self, word: str) -> None:
        if not word.startswith(STAMP):
            self.counts[word] = self.counts.get(word, 0) + 1
        elif not self.ready:
            self.ready = True
            write("ready.json")
            return
        else:
            self.delays.append(time.time_ns() - int(word[len(STAMP) :]))
        self.left -= 1  # The last stamp need not come last: Pathway keeps no order within a commit.
        if not self.left:
            write("report.json", delays=self.delays, counts=self.counts)


def counter() -> Callable[[str], None]:
    """Return the last step of a job that counts one tuple at a time."""
    return (Stopwatch() if settings["port"] else Meter()).count


class Span:
    """Reports one process's share of a job that has its counts only at the end."""

    def __init__(self) -> None:
        self.first = 0
        self.counts: dict[str, int] = {}

    def begin(self) -> None:
        self.first = self.first or time.time_ns()

    def end(self) -> None:
        write(f"span-{os.getpid()}.json", first=self.first, last=time.time_ns(), counts=self.counts)
