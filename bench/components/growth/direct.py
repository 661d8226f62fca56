from rainband import Bolt, Context, Tuple


class Direct(Bolt):
    def initialize(self, conf: object, context: Context) -> None:
        self.receivers = [int(task) for task, owner in context.raw["task->component"].items() if owner == "total"]

    def process(self, tup: Tuple) -> None:
        self.emit(tup.values, task=self.receivers[tup.values[1] % len(self.receivers)])


Direct().run()
