import storm
from journal import highest_task, note, script


class Scripted(storm.Spout):
    def initialize(self, conf, context):
        self.context, self.steps = context, script()[::-1]

    def nextTuple(self):
        if not self.steps:
            return
        step = self.steps.pop()
        if step.get("stream") == "direct":
            storm.emitDirect(highest_task(self.context, "first"), step["tuple"], stream="direct", id=step.get("id"))
        else:
            note(self.context, "sent to", storm.emit(step["tuple"], stream=step.get("stream"), id=step.get("id")))

    def activate(self):
        note(self.context, "activate")

    def deactivate(self):
        note(self.context, "deactivate")

    def ack(self, id):
        note(self.context, "ack", id)

    def fail(self, id):
        note(self.context, "fail", id)


Scripted().run()
