const assert = require("node:assert/strict");
const { test } = require("node:test");
const { testBolt } = require("rainband/testing");
const { Count } = require("./count.js");
const { Split } = require("./split.js");

test("split", async () => {
  const bolt = await testBolt(new Split(), { fields: ["line"] });
  await bolt.feed(["rain on  the roof"], [""]);
  assert.deepEqual(bolt.values(), [["rain"], ["on"], ["the"], ["roof"]]);
});

test("count", async () => {
  const bolt = await testBolt(new Count(), { fields: ["word"] });
  await bolt.feed(["rain"], ["roof"], ["rain"]);
  await bolt.finish();
  assert.deepEqual(bolt.values(), [
    ["rain", 2],
    ["roof", 1],
  ]);
});
