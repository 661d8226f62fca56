const { Bolt, Spout } = require("rainband");

class Split extends Bolt {
  words = 0;

  process(tup) {
    const line = tup.get("line");
    if (line === "raise") throw new Error("asked to");
    if (line === "exit") process.exit(7);
    if (line === "hang") return new Promise(() => {});
    if (line === "reject") return this.reject(tup, "unwanted");
    if (line === "wide") return this.emit([1, 2]);
    this.doomed ||= line === "doom";
    for (const word of line.split(" ")) {
      this.emit([word]);
      this.words++;
    }
  }

  processTick() {
    this.emit(["tick"], { stream: "notes" });
  }

  finish() {
    if (this.doomed) throw new Error("doomed");
    this.emit([this.words], { stream: "notes" });
  }
}

class Hoard extends Bolt {
  static autoAck = false;
  held = [];

  process(tup) {
    this.held.push(tup);
  }

  processTick() {
    this.ack(this.held.splice(0));
  }
}

class Numbers extends Spout {
  last = 0;

  nextTuple() {
    this.emit([++this.last], { id: this.last });
  }

  ack(id) {
    this.log(`acked ${id}`);
  }

  fail(id) {
    this.emit(["again"], { id });
  }
}

class Silent extends Spout {
  nextTuple() {
    return new Promise(() => {});
  }
}

new { Split, Hoard, Numbers, Silent }[process.argv[2]]().run();
