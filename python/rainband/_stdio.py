"""Keeps the real stdin and stdout for the protocol alone."""

from __future__ import annotations

import io
import os
import sys
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

_HOSTED = "RAINBAND_COMPONENT"


def reserve_if_hosted() -> None:
    """Reserve at once in a worker's child. Tests, pipes and scripts keep their stdio."""
    if os.environ.pop(_HOSTED, None):  # removed, since our own children are not components
        reserve()


@cache
def reserve() -> tuple[BinaryIO, BinaryIO]:
    """Return private copies of stdin and stdout, which subprocesses do not inherit.

    Afterwards descriptor 0 is empty and descriptor 1 leads to stderr, and so to the log.
    """
    reader = io.FileIO(os.dup(0), "r")
    writer = io.BufferedWriter(io.FileIO(os.dup(1), "w"))
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    return reader, writer
