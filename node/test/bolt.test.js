"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { setImmediate: turn } = require("node:timers/promises");
const { Bolt } = require("rainband");
const { testBolt } = require("rainband/testing");

function start(methods, { statics, ...options } = {}) {
  const Subject = Object.assign(class extends Bolt {}, statics);
  Object.assign(Subject.prototype, methods);
  return testBolt(new Subject(), { fields: ["value"], ...options });
}

const anchored = (bolt) => bolt.emits.map(({ values, anchors }) => `${values}<${anchors}`);
const manual = { statics: { autoAck: false } };

test("overlapping handlers anchor to their own tuples, and a failure drops only its own emits", async () => {
  const gates = {};
  const bolt = await start(
    {
      // Not declared async, and emitting from a callback.
      process({ values: [name] }) {
        this.emit([`${name}1`]);
        return new Promise((resolve) => (gates[name] = resolve)).then(() => {
          this.emit([`${name}2`]);
          if (name === "b") throw new Error("b broke");
        });
      },
    },
    { concurrency: 3 },
  );
  const calls = { a: bolt.feed(["a"]), b: bolt.feed(["b"]), c: bolt.feed(["c"]) };
  for (const name of "cba") {
    gates[name]();
    await calls[name];
  }
  assert.deepEqual(anchored(bolt), ["c1<c", "c2<c", "a1<a", "a2<a"]);
  assert.deepEqual(bolt.acked, [["c"], ["a"]]);
  assert.match(bolt.failed[0].error, /b broke/);
});

test("an emit that was not awaited is never anchored to the next tuple", async () => {
  const bolt = await start({
    async process({ values: [name] }) {
      if (name === "waits") return void (await turn(await turn()));
      setImmediate(() => this.emit([name]));
      if (name === "fails") throw new Error("no");
    },
  });
  await bolt.feed(["late"], ["fails"], ["later"], ["waits"]);
  assert.deepEqual(anchored(bolt), ["late<", "later<"]);
  assert.equal(bolt.errors.length, 1);
  assert.match(bolt.errors[0], /await missing/);
});

test("values are taken when they are emitted", async () => {
  const bolt = await start({
    process() {
      const row = [{ n: 0 }];
      while (row[0].n++ < 2) this.emit(row);
    },
  });
  await bolt.feed([null]);
  assert.deepEqual(bolt.values(), [[{ n: 1 }], [{ n: 2 }]]);
});

test("whatever is thrown fails the tuple, with a reason", async () => {
  const thrown = [undefined, null, "", 0, Object.create(null)];
  const bolt = await start({ process: (tup) => Promise.reject(thrown[tup.get(0)]) });
  await bolt.feed(...thrown.map((_, i) => [i]));
  assert.equal(bolt.failed.filter(({ error }) => error !== "").length, thrown.length);
});

test("mistakes in a handler fail its tuple and name the cause", async () => {
  for (const [process, complaint] of [
    [(tup) => tup.get("valve"), /no field "valve".*\["value"\]/],
    [function () { this.emit(["a"], { steam: "x" }); }, /no option "steam"/],
    [function () { this.emit(["a"], "other"); }, /then an object/],
    [function () { this.emit(["a"], { anchors: ["a"] }); }, /an input tuple/],
    [function () { this.emit(["a", "b"]); }, /the outputs are/],
    [function* () { yield ["a"]; }, /not yield/],
  ]) {
    const bolt = await start({ process }, { outputs: { default: ["value"] } });
    await bolt.feed(["a"]);
    assert.match(bolt.failed[0].error, complaint);
  }
});

test("mistakes in a class fail the start", async () => {
  await assert.rejects(start({}), /must define process/);
  await assert.rejects(start({ process() {}, autoAck: false }), /autoAck as static/);
  await assert.rejects(start({ process() {}, initialize: () => Promise.reject(new Error("no key")) }), /no key/);
  assert.throws(() => new Bolt().emit([]), /not running/);
});

test("a rejected tuple's emits are dropped, before and after", async () => {
  const bolt = await start({
    process(tup) {
      this.emit(["before"]);
      this.reject(tup, "unwanted");
      this.emit(["after"]);
    },
  });
  await bolt.feed(["a"]);
  assert.deepEqual([bolt.values(), bolt.acked, bolt.rejected], [[], [], [{ values: ["a"], error: "unwanted" }]]);
});

test("part of a batch can be rejected", async () => {
  const bolt = await start({
    processBatch(tups) {
      this.emit([tups.length]);
      this.reject(tups[0], "unwanted");
    },
  });
  await bolt.feed(["a"], ["b"]);
  assert.deepEqual([bolt.values(), bolt.acked], [[[2]], [["b"]]]);
});

test("with manual acks, what was acked keeps its emits although the handler then throws", async () => {
  const held = [];
  const bolt = await start(
    {
      process(tup) {
        if (tup.get(0) === "hold") return void held.push(tup);
        this.emit(["joined"], { anchors: held });
        this.ack(held);
        this.emit(["lost"]);
        throw new Error("afterwards");
      },
    },
    manual,
  );
  await bolt.feed(["hold"], ["join"]);
  assert.deepEqual([anchored(bolt), bolt.acked, bolt.failed[0].values], [["joined<hold"], [["hold"]], ["join"]]);
});

test("with manual acks, a callback can emit and ack after the call", async () => {
  const bolt = await start(
    {
      process(tup) {
        setImmediate(() => {
          this.emit(tup.values);
          this.ack(tup);
        });
      },
    },
    manual,
  );
  await bolt.feed(["a"], ["b"]);
  assert.deepEqual(bolt.acked, []);
  await bolt.settled();
  assert.deepEqual(anchored(bolt), ["a<a", "b<b"]);
});

test("each emit that asks gets its own task ids", async () => {
  const bolt = await start(
    {
      async process() {
        const first = this.emit([1], { needTaskIds: true });
        this.emit([2]);
        this.emit([await Promise.all([first, this.emit([3], { task: 9, needTaskIds: true })])]);
      },
    },
    { receivers: [4, 5] },
  );
  await bolt.feed([null]);
  assert.deepEqual(bolt.values(), [[1], [2], [3], [[[4, 5], [9]]]]);
});

test("declared configuration, context, metrics and closing", async () => {
  const seen = [];
  const bolt = await start(
    {
      initialize: (conf, context) => seen.push(conf.size, context.taskIndex, context.taskCount),
      process() {
        this.metrics.count("hits");
        this.log({ a: 1 }, "debug");
      },
      close: () => seen.push("closed"),
    },
    { statics: { config: { size: 2 } }, conf: { size: 1 } },
  );
  await bolt.feed([1], [2]);
  await bolt.close();
  assert.deepEqual([seen, bolt.metrics], [[2, 0, 1, "closed"], { hits: 2 }]);
  assert.deepEqual(bolt.logs[0], { level: "debug", message: "{ a: 1 }" });
});
