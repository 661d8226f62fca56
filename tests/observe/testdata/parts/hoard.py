"""Speaks Storm's protocol, answers every heartbeat, and never acks."""

import json
import os
import sys


def messages():
    text = ""
    for line in sys.stdin:
        if line == "end\n":
            yield json.loads(text)
            text = ""
        else:
            text += line


def send(message):
    print(json.dumps(message), "end", sep="\n", flush=True)


for message in messages():
    if "conf" in message:
        send({"pid": os.getpid()})
    elif message["stream"] == "__heartbeat":
        send({"command": "sync"})
    else:
        send({"command": "metrics", "name": "hoarded", "params": 1})
