const { highestTask, note } = require("./journal");
const storm = require("./storm");

class Obedient extends storm.BasicBolt {
  initialize(conf, context, done) {
    this.context = context;
    this.held = [];
    note(context, "handshake", { conf, context });
    done();
  }

  process(tup, done) {
    if (tup.isTickTuple()) {
      note(this.context, "tick", [tup.component, tup.task, tup.values]);
      for (const release of [...this.held.splice(0), done]) release();
      return;
    }
    const [action, value] = tup.values;
    note(this.context, "got", [tup.component, tup.stream, value]);
    if (action === "hold") {
      this.held.push(done);
    } else {
      this.act(tup, action, value);
      done(action === "fail");
    }
  }

  act(tup, action, value) {
    const anchored = { tuple: value, stream: action, anchorTupleId: tup.id };
    if (action === "default" || action === "side") this.emit(anchored, (tasks) => note(this.context, "sent to", tasks));
    if (action === "unanchored") this.emit({ tuple: value }, () => {});
    if (action === "direct") this.emitDirect({ ...anchored, task: highestTask(this.context, "second") });
    if (action === "print") console.log(value);
    if (action === "log") this.logWarn(value);
    if (action === "raise") throw new Error(value);
  }
}

new Obedient().run();
