"""What the test components share: notes for the test to read, and gates for it to open."""

import os
import time


def note(name, text=""):
    """Appends a line to a file in the project."""
    with open(name, "a", encoding="utf-8") as file:
        file.write(f"{text}\n")


def first_time(name):
    """Is true once for each name, across restarts."""
    try:
        os.close(os.open(name, os.O_CREAT | os.O_EXCL))
    except FileExistsError:
        return False
    return True


def wait_for(name):
    """Blocks until the test has made a file."""
    while not os.path.exists(name):
        time.sleep(0.01)
