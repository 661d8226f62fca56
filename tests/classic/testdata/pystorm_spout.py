from journal import highest_task, note, script
from pystorm import Spout


class Scripted(Spout):
    def initialize(self, conf, context):
        self.steps = script()[::-1]

    def next_tuple(self):
        if not self.steps:
            return
        step = self.steps.pop()
        stream = step.get("stream")
        task = highest_task(self.context, "first") if stream == "direct" else None
        tasks = self.emit(step["tuple"], tup_id=step.get("id"), stream=stream, direct_task=task, need_task_ids=True)
        if task is None:
            note(self.context, "sent to", tasks)

    def activate(self):
        note(self.context, "activate")

    def deactivate(self):
        note(self.context, "deactivate")

    def ack(self, tup_id):
        note(self.context, "ack", tup_id)

    def fail(self, tup_id):
        note(self.context, "fail", tup_id)


if __name__ == "__main__":
    Scripted().run()
