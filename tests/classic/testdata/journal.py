import json


def note(context, event, value=None):
    entry = {"component": context["componentid"], "task": context["taskid"], "event": event, "value": value}
    with open("journal.jsonl", "a") as file:
        file.write(json.dumps(entry) + "\n")


def script():
    with open("script.json", encoding="utf-8") as file:
        return json.load(file)


def highest_task(context, component):
    return max(int(task) for task, name in context["task->component"].items() if name == component)
