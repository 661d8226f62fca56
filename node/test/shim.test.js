"use strict";

const assert = require("node:assert/strict");
const { mock, test } = require("node:test");
const { setImmediate: turn } = require("node:timers/promises");
const { Bolt } = require("rainband");
const { testBolt } = require("rainband/testing");
const { BasicBolt } = require("../shims/storm.js");

/** Runs a component of Storm's under the test helper, where run() would take over stdio. */
function start(process) {
  const run = mock.method(Bolt.prototype, "run", () => {});
  Object.assign(new BasicBolt(), { process }).run();
  run.mock.restore();
  return testBolt(run.mock.calls[0].this, { receivers: [7] });
}

test("task ids are fetched only for a callback that can see them", async () => {
  const seen = {};
  const note = (name, tasks) => (seen[name] = tasks);
  // Its source claims no parameter, so it shows what such a callback is given.
  const blind = (name) => Object.assign((...args) => note(name, args[0]), { toString: () => "function () {}" });
  const bolt = await start(function (tup, done) {
    const emit = (callback) => this.emit({ tuple: [1], anchorTupleId: tup.id }, callback);
    emit((tasks) => note("named", tasks));
    emit((tasks = []) => note("default", tasks));
    emit((...rest) => note("rest", rest[0]));
    emit(function () {
      note("arguments", arguments[0]);
    });
    emit(blind("none"));
    emit((_tasks) => done());
  });
  await bolt.feed(["a"]);
  await bolt.settled();
  await turn();
  assert.deepEqual(seen, { named: [7], default: [7], rest: [7], arguments: [7], none: undefined });
});

test("done acks, and an error fails, however it is given", async () => {
  const bolt = await start(function ({ values: [how] }, done) {
    if (how === "throw") throw new Error(how);
    if (how === "reject") return Promise.reject(new Error(how));
    this.emit({ tuple: [how] });
    return done(how === "done" ? undefined : new Error(how));
  });
  await bolt.feed(["done"], ["pass"], ["throw"], ["reject"]);
  await bolt.settled();
  assert.deepEqual(bolt.acked, [["done"]]);
  assert.deepEqual(bolt.failed.map(({ values }) => values[0]), ["pass", "throw", "reject"]);
  assert.deepEqual(bolt.emits[0].anchors, []);
});
