"""The functions of split.py and count.py in one loop, with no tuples, processes or acks."""

import json
import sys

counts: dict[str, int] = {}


def split(line: str) -> None:
    for word in line.split():
        count(word)


def count(word: str) -> None:
    counts[word] = counts.get(word, 0) + 1


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as lines:
        for line in lines:
            split(line)
    for word, total in counts.items():
        print(json.dumps({"word": word, "count": total}))


main()
