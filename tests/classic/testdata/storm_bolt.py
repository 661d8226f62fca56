import storm
from journal import highest_task, note


class Obedient(storm.Bolt):
    def initialize(self, conf, context):
        self.context, self.held = context, []
        note(context, "handshake", {"conf": conf, "context": context})

    def process(self, tup):
        if tup.stream == "__tick":
            note(self.context, "tick", [tup.component, tup.task, tup.values])
            for held in [*self.held, tup]:
                storm.ack(held)
            self.held = []
            return
        action, value = tup.values
        note(self.context, "got", [tup.component, tup.stream, value])
        if action == "fail":
            storm.fail(tup)
        elif action == "hold":
            self.held.append(tup)
        else:
            self.act(tup, action, value)
            storm.ack(tup)

    def act(self, tup, action, value):
        if action in ("default", "side"):
            note(self.context, "sent to", storm.emit(value, stream=action, anchors=[tup]))
        elif action == "unanchored":
            storm.emit(value)
        elif action == "direct":
            storm.emitDirect(highest_task(self.context, "second"), value, stream="direct", anchors=[tup])
        elif action == "print":
            print(value)
        elif action == "log":
            storm.logWarn(value)
        elif action == "error":
            storm.reportError(value)
        elif action == "metric":
            storm.rpcMetrics(value, 7)
        elif action == "raise":
            raise RuntimeError(value)


Obedient().run()
