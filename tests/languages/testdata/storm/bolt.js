const storm = require("./storm");

class Split extends storm.BasicBolt {
  initialize(_conf, context, done) {
    this.owners = context["task->component"];
    setImmediate(done);
  }

  process(tup, done) {
    const [line] = tup.values;
    const emit = (word, onTaskIds) => this.emit({ tuple: [word], anchorTupleId: tup.id }, onTaskIds);
    if (tup.isTickTuple()) {
      this.held?.();
      this.held = null;
      done();
    } else if (line === "hold") {
      this.held = () => emit("ticked", () => done());
    } else if (line === "flaky" && !this.failed) {
      this.failed = true;
      done(new Error("not this time"));
    } else if (line === "a b") {
      emit("a", () => emit("b", (tasks) => (this.receiver = this.owners[tasks[0]]) && done()));
    } else if (line === "where") {
      const report = () => (this.receiver ? emit(`went to ${this.receiver}`, () => done()) : setImmediate(report));
      report();
    } else {
      emit(line, () => {});
      done();
    }
  }
}

new Split().run();
