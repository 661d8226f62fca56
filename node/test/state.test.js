"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { Bolt, Spout } = require("rainband");
const { testBolt, testSpout } = require("rainband/testing");

class Append extends Bolt {
  async process({ values: [key, item] }) {
    if (!this.state.has(key)) this.state.set(key, []);
    this.emit([key, this.state.get(key).push(item)]);
    if (item === "poison") throw new Error(item);
  }

  processTick() {
    for (const items of this.state.values()) items.push("tick");
  }

  processExpired(key, value) {
    this.emit([key, value, this.state.has(key)]);
  }

  processWindow({ key, start, end, tuples }) {
    this.emit([key, start, end, tuples.map((tup) => tup.get("n"))]);
  }
}

const start = (options, methods) => testBolt(Object.assign(new Append(), methods), options);

test("a failed tuple leaves no trace", async () => {
  const bolt = await start({ state: [["a", [0]]] });
  await bolt.feed(["a", 1], ["a", "poison"], ["b", "poison"], ["a", 2]);
  await bolt.tick();
  assert.deepEqual(bolt.state, [["a", [0, 1, 2, "tick"]]]);
  assert.deepEqual(bolt.values().flat(), ["a", 2, "a", 3]);
  assert.equal(bolt.failed.length, 2);
});

test("keys are told apart as JSON", async () => {
  const bolt = await start({ state: true });
  const keys = [1, "1", "\u00001", null, ["a", 1], { x: 1, y: 2 }, 2n ** 64n];
  await bolt.feed(...[...keys, ["a", 1], { y: 2, x: 1 }].map((key) => [key, 0]));
  const sizes = [1, 1, 1, 1, 2, 2, 1];
  assert.deepEqual(
    bolt.state.map(([key, items]) => [key, items.length]),
    keys.map((key, i) => [key, sizes[i]]),
  );
});

test("values that JSON would change fail their tuple", async () => {
  const bad = [new Set(), new Date(0), [undefined], undefined, NaN, 1n, new (class P {})(), "x".repeat(2000)];
  function process({ values: [n] }) {
    this.state.set("k", this.state.get("k") + 1).set(n, n < bad.length ? bad[n] : 1e18);
  }
  const bolt = await start({ state: [["k", 0]], conf: { "rainband.message.max.bytes": 1024 } }, { process });
  await bolt.feed(...[...bad.keys(), bad.length].map((n) => [n]));
  assert.deepEqual(bolt.state.flat(), ["k", 1, bad.length, 1e18]);
  assert.match(bolt.failed[0].error, /cannot save state\[0\]: a Set would not come back/);
});

test("a change through an old reference fails", async () => {
  function process() {
    (this.kept ??= this.state.get("k").inner).push(1);
  }
  const bolt = await start({ state: [["k", { inner: [] }]] }, { process });
  await bolt.feed([1]);
  await bolt.feed([2]);
  assert.deepEqual(bolt.state, [["k", { inner: [1] }]]);
  assert.match(bolt.failed[0].error, /not extensible/);
});

test("misuse is named", async () => {
  const bolt = await start({});
  await bolt.feed(["a", 1]);
  assert.match(bolt.failed[0].error, /give it `state: true`/);
  function initialize() {
    this.state.get("a");
  }
  await assert.rejects(start({ state: true }, { initialize }), /not in initialize/);
  await assert.rejects(start({ state: true }, { state: new Map() }), /replaces this.state/);
  assert.throws(() => (new Append().state.word = 1), TypeError);
});

test("expired keys reach the hook", async () => {
  const bolt = await start({ state: [[["a", 1], [5]]] });
  await bolt.expire(["a", 1]);
  assert.deepEqual(bolt.values(), [[["a", 1], [5], false]]);
});

test("a window", async () => {
  const bolt = await start({ window: true, fields: ["n"] });
  await bolt.feedWindow([[1], [2]], { key: "a", start: 0, end: 1000 });
  assert.deepEqual(bolt.values(), [["a", 0, 1000, [1, 2]]]);
});

test("a spout resumes", async () => {
  class Numbers extends Spout {
    sent = 0;
    nextTuple = () => this.emit([++this.sent]);
    position = () => ({ sent: this.sent });
    seek = ({ sent }) => (this.sent = sent);
  }
  const first = await testSpout(new Numbers());
  await first.pull(2);
  const second = await testSpout(new Numbers(), { position: await first.position() });
  assert.deepEqual(await second.pull(1), [[3]]);
});
