"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { Outbox, routeOf } = require("../lib/outbox.js");

test("emits are regrouped only where no task can tell", () => {
  const outbox = new Outbox();
  const shuffle = { type: "SHUFFLE" };
  outbox.targets = {
    default: { count: shuffle },
    picked: { shard: { type: "DIRECT" } },
    left: { join: shuffle },
    right: { join: shuffle },
  };
  const routes = [[], ["picked", 4], ["left"], ["picked", 5], ["default"], ["right"], ["picked", 4], ["left"], []];
  routes.forEach(([stream, task], i) => {
    const input = i + 1;
    outbox.add({ route: routeOf({ stream, task }), input, tuples: `[${input}]`, count: 1, ids: "", onTasks: null });
  });
  const messages = outbox.take().split("\nend\n").slice(0, -1).map((text) => JSON.parse(text));
  assert.deepEqual(
    messages.map(({ tuples }) => tuples.join()),
    ["1", "5", "9", "2,7", "3", "6", "8", "4"],
  );
  const { stream, task, first, counts } = messages[3];
  assert.deepEqual([stream, task, first, counts], ["picked", 4, 2, [1, 0, 0, 0, 0, 1]]);
});
