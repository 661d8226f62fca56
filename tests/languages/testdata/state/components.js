"use strict";

const fs = require("node:fs");
const { Bolt, Spout } = require("rainband");

class Count extends Bolt {
  process({ values: [word, number, op] }) {
    if (!this.state.has([word, number])) this.state.set([word, number], { count: 0 });
    this.state.get([word, number]).count++;
    if (op === "unsaveable") this.state.get([word, number]).bad = new Set();
    if (op === "poison") throw new Error("poisoned");
    if (op === "die" && !fs.existsSync("died")) {
      fs.mkdirSync("died");
      process.kill(process.pid, "SIGKILL");
    }
  }

  processExpired(key, { count }) {
    this.emit([`expired ${key.join(" ")} ${count}`]);
  }

  finish() {
    for (const [key, { count }] of this.state) this.emit([`total ${key.join(" ")} ${count}`]);
  }
}

class Gather extends Bolt {
  processWindow({ key, start, end, tuples }) {
    this.emit([[...key, start, end, tuples.map((tup) => tup.get("op")).join("")].join(" ")]);
  }
}

class Rows extends Spout {
  rows = fs.readFileSync("rows.txt", "utf8").trim().split("\n");
  taken = 0;

  nextTuple() {
    if (this.taken < this.rows.length) {
      const [word, number, op, time] = this.rows[this.taken++].split(" ");
      this.emit([word, Number(number), op, Number(time)], { id: this.taken });
    } else if (fs.existsSync("end")) {
      this.done();
    }
  }

  position() {
    return this.taken;
  }

  seek(position) {
    this.taken = position;
  }
}

new { count: Count, gather: Gather, rows: Rows }[process.argv[2]]().run();
