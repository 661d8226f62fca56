const storm = require("./storm");

function Lines() {
  storm.Spout.call(this);
  this.waiting = ["a b", "flaky", "hold", "where"];
  this.unacked = this.waiting.length;
  this.fails = 0;
}

Lines.prototype = Object.create(storm.Spout.prototype);

Lines.prototype.activate = Lines.prototype.deactivate = (done) => done();

Lines.prototype.nextTuple = function (done) {
  setTimeout(() => {
    const line = this.waiting.shift();
    if (line === undefined) done();
    else this.emit({ tuple: [line], id: line }, (_tasks) => done());
  }, 1);
};

Lines.prototype.ack = function (_id, done) {
  if (--this.unacked === 0) this.log("all acked after", this.fails, "fail");
  done();
};

Lines.prototype.fail = function (id, done) {
  this.fails++;
  this.waiting.push(id);
  done();
};

new Lines().run();
