// Emits from a timer, outside any command, and leaves activate, deactivate and fail to storm.js, which never answers them.
const { note, script } = require("./journal");
const storm = require("./storm");

class Timed extends storm.Spout {
  initialize(conf, context, done) {
    this.context = context;
    this.logWarn("a log before the pid");
    const steps = script();
    setTimeout(() => {
      done();
      setInterval(() => steps.length > 0 && this.emit(steps.shift(), () => {}), 5).unref();
    }, 50);
  }

  nextTuple(done) {
    setTimeout(done, 20);
  }

  // Does not call done either.
  ack(id) {
    note(this.context, "ack", id);
  }
}

new Timed().run();
