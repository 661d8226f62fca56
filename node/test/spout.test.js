"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { Spout } = require("rainband");
const { testSpout } = require("rainband/testing");

const start = (methods) => testSpout(Object.assign(new Spout(), methods));

test("ids come back equal, and a failed record can be emitted again", async () => {
  const [ids, acked] = [[0, "", { offset: 2n ** 60n }], []];
  const waiting = [...ids];
  const spout = await start({
    nextTuple() {
      if (waiting.length === 0) this.done();
      else this.emit(["new"], { id: waiting.shift() });
    },
    ack: async (id) => acked.push(id),
    fail(id) {
      this.emit(["again"], { id });
    },
  });
  assert.equal((await spout.pull(2)).length, 2);
  assert.equal((await spout.pull()).length, 1);
  assert.ok(spout.ended);
  await spout.ack(...spout.emits.map((emit) => emit.id));
  await spout.fail(0);
  assert.deepEqual([acked, spout.emits.at(-1).values, spout.emits.at(-1).id], [ids, ["again"], 0]);
});

test("a nextTuple that waits holds back neither earlier tuples nor results, and is not called twice", async () => {
  let [calls, acks, arrive] = [0, 0, null];
  const spout = await start({
    async nextTuple() {
      if (++calls === 1) return this.emit(["ready"], { id: 1 });
      this.done();
      this.emit([await new Promise((resolve) => (arrive = resolve))]);
    },
    ack: () => acks++,
  });
  assert.deepEqual(await spout.pull(), [["ready"]]);
  await spout.ack(1);
  assert.deepEqual([await spout.pull(), calls, acks, spout.ended], [[], 2, 1, false]);
  arrive("at last");
  assert.deepEqual([await spout.pull(), calls, spout.ended], [[["at last"]], 2, true]);
});

test("a record that cannot be encoded is reported, and the spout goes on", async () => {
  const values = [NaN, 1];
  const spout = await start({
    nextTuple() {
      for (const value of values.splice(0)) this.emit([value], { id: "a" });
    },
  });
  assert.deepEqual(await spout.pull(), [[1]]);
  assert.match(spout.errors[0], /NaN/);
});

test("an error ends the spout, even from a nextTuple that outlived its call", async () => {
  let refuse;
  const spout = await start({ nextTuple: () => new Promise((_, reject) => (refuse = reject)) });
  await spout.pull();
  refuse(new Error("disconnected"));
  await assert.rejects(spout.pull(), /disconnected/);
});
