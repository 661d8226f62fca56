"""A bolt in the classic gear with no library behind it, so that a test can bend the protocol."""

import collections
import json
import os
import sys

waiting = collections.deque()


def write(text):
    sys.stdout.buffer.write(text if isinstance(text, bytes) else text.encode())
    sys.stdout.buffer.flush()


def send(**message):
    write(json.dumps(message, ensure_ascii=False) + "\nend\n")


def read():
    line = sys.stdin.buffer.readline()
    if not line:
        sys.exit(0)
    sys.stdin.buffer.readline()
    return json.loads(line)


def emit(values, tup):
    send(command="emit", tuple=values, anchors=[tup["id"]], need_task_ids=False)


def emit_and_wait(values, tup):
    send(command="emit", tuple=values, anchors=[tup["id"]])
    while not isinstance(message := read(), list):
        waiting.append(message)
    return message


def ack(tup):
    send(command="ack", id=tup["id"])


def run(process, heartbeat=lambda tup: send(command="sync")):
    read()
    send(pid=os.getpid())
    while True:
        tup = waiting.popleft() if waiting else read()
        (heartbeat if tup["stream"] == "__heartbeat" else process)(tup)
