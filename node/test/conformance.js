"use strict";
// The Node SDK's program for the conformance suite. docs/conformance.md says what it must do.

const { existsSync } = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const { Bolt, Spout } = require("rainband");

class Ops extends Bolt {
  static config = { "topology.tick.tuple.freq.secs": 7 };

  initialize(conf) {
    console.log("starting");
    if (conf["conformance.refuse"]) throw new Error(conf["conformance.refuse"]);
  }

  ops = {
    echo: (value) => this.emit([value]),
    forward: (_, tup) => this.emit(tup.values, { stream: "pair" }),
    split: (value) => value.match(/[^ ]+/g)?.forEach((word) => this.emit([word])),
    other: (value) => this.emit([value], { stream: "other" }),
    direct: (value) => this.emit([value], { task: 5 }),
    unanchored: (value) => this.emit([value], { anchors: [] }),
    tasks: async (value) => this.emit([(await this.emit([value], { needTaskIds: true })).join()]),
    reject: (value, tup) => this.reject(tup, value),
    extend: (_, tup) => this.extend(tup, 60),
    log: (value) => this.log(value, "warn"),
    source: (_, tup) => this.emit([`${tup.component} ${tup.stream} ${tup.task}`]),
    context: (key) => this.emit([`${this.context.component} ${this.context.taskId} ${this.conf[key]}`]),
    sleep: () => sleep(50),
    doom: (value) => (this.doom = new Error(value)),
    fail: (value) => {
      this.emit(["lost"]);
      throw new Error(value);
    },
    nan: () => {
      this.emit(["lost"]);
      this.emit([NaN]);
    },
    metrics: () => {
      this.metrics.count("hits", 3);
      this.metrics.gauge("depth", 7);
    },
    print: (value) => {
      process.stdout.write(value);
      this.emit([value]);
    },
    wait: async (path) => {
      while (!existsSync(path)) await sleep(5);
      this.emit(["opened"]);
    },
    flood: (path) => {
      for (let i = 0; i < 20_000; i++) this.emit(["x"]);
      return this.ops.wait(path);
    },
  };

  process(tup) {
    if (tup.stream === "single") return this.emit(tup.values);
    return this.ops[tup.get("op")](tup.get("value"), tup);
  }

  processTick() {
    this.emit(["tick"]);
    if (this.doom) throw this.doom;
  }

  finish() {
    this.emit(["finish"]);
    if (this.doom) throw this.doom;
  }

  close() {
    console.error("closed");
  }
}

class Manual extends Bolt {
  static autoAck = false;
  held = [];

  process(tup) {
    const [op, value] = tup.values;
    if (op === "hold") this.held.push(tup);
    if (op === "drop") this.fail(tup, value);
    if (op === "release") {
      this.emit([value], { anchors: this.held });
      this.ack(this.held.splice(0));
      this.ack(tup);
    }
  }
}

class Batch extends Bolt {
  processBatch(tups) {
    this.emit([tups.map((tup) => tup.get("value")).join("+")]);
    const failing = tups.find((tup) => tup.stream !== "single" && tup.get("op") === "fail");
    if (failing) throw new Error(failing.get("value"));
  }
}

class Stateful extends Bolt {
  process({ values: [op, key] }) {
    if (op === "drop") return this.state.delete(key);
    if (op !== "peek" && !this.state.has(key)) this.state.set(key, []);
    if (op !== "peek") this.state.get(key).push("x");
    if (op === "fail") throw new Error("poison");
    return this.emit([this.state.get(key)?.join("") ?? "none"]);
  }

  processTick() {
    for (const letters of this.state.values()) letters.push("t");
  }

  processExpired(key, value) {
    this.emit([`${key}:${value.join("")}`]);
  }
}

class Windowed extends Bolt {
  processWindow({ key, start, end, tuples }) {
    const head = [key, start, end].map((part) => part ?? "-");
    this.emit([[...head, ...tuples.map((tup) => `${tup.stream}:${tup.get("value")}`)].join(" ")]);
    const failing = tuples.find((tup) => tup.get("op") === "fail");
    if (failing) throw new Error(failing.get("value"));
  }
}

class PlainSpout extends Spout {
  initialize(conf) {
    this.words = conf["conformance.words"].match(/[^ ]+/g) ?? [];
  }

  nextTuple() {
    const word = this.words.shift();
    const options = { untracked: {}, other: { id: word, stream: "other" }, numbered: { id: 9007199254740993n } };
    if (word === "raise") throw new Error("spout broke");
    if (word === undefined) this.done();
    else if (word !== "idle") this.emit([word], options[word] ?? { id: word });
  }

  activate() {
    this.log("activated");
  }

  deactivate() {
    this.log("deactivated");
  }
}

class ReliableSpout extends PlainSpout {
  ack(id) {
    this.log(`acked ${id}`);
  }

  fail(id) {
    this.emit(["again"], { id });
  }
}

class ResumableSpout extends PlainSpout {
  position() {
    return String(this.conf["conformance.words"].split(" ").length - this.words.length);
  }

  seek(position) {
    this.words.splice(0, Number(position));
  }
}

const programs = {
  stateful: Stateful,
  windowed: Windowed,
  "resumable-spout": ResumableSpout,
  bolt: Ops,
  concurrent: Ops,
  manual: Manual,
  batch: Batch,
  spout: ReliableSpout,
  "plain-spout": PlainSpout,
};
if (process.argv[2] === "unsupported") console.log("whole-floats");
else new programs[process.argv[2]]().run();
