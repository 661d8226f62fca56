from journal import highest_task, note
from pystorm import Bolt


class Obedient(Bolt):
    auto_ack = False

    def initialize(self, conf, context):
        self.held = []
        note(context, "handshake", {"conf": conf, "context": context})

    def process_tick(self, tup):
        note(self.context, "tick", [tup.component, tup.task, tup.values])
        for held in [*self.held, tup]:
            self.ack(held)
        self.held = []

    def process(self, tup):
        action, value = tup.values.action, tup.values.value
        note(self.context, "got", [tup.component, tup.stream, value])
        if action == "fail":
            self.fail(tup)
        elif action == "hold":
            self.held.append(tup)
        else:
            self.act(action, value)
            self.ack(tup)

    def act(self, action, value):
        if action in ("default", "side"):
            note(self.context, "sent to", self.emit(value, stream=action, need_task_ids=True))
        elif action == "unanchored":
            self.emit(value, anchors=[])
        elif action == "direct":
            self.emit(value, stream="direct", direct_task=highest_task(self.context, "second"), need_task_ids=True)
        elif action == "print":
            print(value, flush=True)
        elif action == "log":
            self.log(value, level="warn")
        elif action == "error":
            self.raise_exception(RuntimeError(), value)
        elif action == "metric":
            self.report_metric(value, 7)
        elif action == "raise":
            raise RuntimeError(value)


Obedient().run()
