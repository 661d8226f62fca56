"""Which copy of the SDK this is, for the worker to compare with its own release."""

from __future__ import annotations

import os
import sys

__version__ = "0.1.0"


def describe_copy() -> dict[str, str]:
    """Return the `sdk` of the answer to the handshake."""
    return {"release": __version__, "path": os.path.dirname(__file__), "hides": _installed_release()}


def _installed_release() -> str:
    """Return the release that pip installed, or "". Importing `importlib.metadata` would slow every start."""
    for folder in sys.path:
        try:
            names = os.listdir(folder)
        except OSError:
            continue
        for name in names:
            if name.startswith("rainband-") and name.endswith(".dist-info"):
                return name.removeprefix("rainband-").removesuffix(".dist-info")
    return ""
