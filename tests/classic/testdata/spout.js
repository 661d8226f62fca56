const { highestTask, note, script } = require("./journal");
const storm = require("./storm");

class Scripted extends storm.Spout {
  initialize(conf, context, done) {
    this.context = context;
    this.steps = script();
    done();
  }

  nextTuple(done) {
    const step = this.steps.shift();
    if (step?.stream === "direct") {
      this.emitDirect({ ...step, task: highestTask(this.context, "first") });
    } else if (step) {
      this.emit(step, (tasks) => note(this.context, "sent to", tasks));
    }
    done();
  }

  activate(done) {
    note(this.context, "activate");
    done();
  }

  deactivate(done) {
    note(this.context, "deactivate");
    done();
  }

  ack(id, done) {
    note(this.context, "ack", id);
    done();
  }

  fail(id, done) {
    note(this.context, "fail", id);
    done();
  }
}

new Scripted().run();
