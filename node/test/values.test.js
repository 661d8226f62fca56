"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { float, rawJSON } = require("rainband");
const { decode, decodeMessage, wrap } = require("../lib/decode.js");
const { encodeTuple } = require("../lib/encode.js");
const { splitMessages } = require("../lib/stdio.js");

test("integers past 2^53 become BigInts, and no other number does", () => {
  assert.deepEqual(decode('[9007199254740991, -9007199254740992, 1e18, "9007199254740993", {"a": 9007199254740993}]'), [
    9007199254740991,
    -9007199254740992n,
    1e18,
    "9007199254740993",
    { a: 9007199254740993n },
  ]);
});

test("every number is written as it was read, wherever it is", () => {
  const wholes = ["0", "1", "10", "999999999999999", "9007199254740993", "123456789012345678901234567890"];
  const fractions = ["", ".0", ".5", ".50", ".000001", ".0000001", ".12345678", ".1234567890123456789"];
  const numbers = ["", "-"]
    .flatMap((sign) => wholes.map((whole) => sign + whole))
    .flatMap((head) => fractions.map((fraction) => head + fraction))
    .flatMap((head) => ["", "e2", "E-07", "e+400"].map((exponent) => head + exponent));
  for (const number of numbers) {
    for (const text of [`[${number}]`, `["a",${number},1]`, `[{"k":${number}}]`]) {
      assert.equal(encodeTuple(decode(text)), text);
      assert.equal(encodeTuple(decode(text.replace(/[[,:]/g, "$& ").replace(/[\]}]/g, " $&"))), text);
    }
    const { values } = decodeMessage(`{"values":["a",${number},"z"]}`);
    assert.equal(encodeTuple(wrap(values, 1)), `[${number}]`);
  }
});

test("the exact reader agrees with JSON.parse on everything else", () => {
  const text = String.raw`[1.0, "a\\", "\"]\u00e9", "longer than a copied slice", {"__proto__": {"x": true}, "": [[], {}, null, false]}]`;
  assert.deepEqual(decode(text), JSON.parse(text));
});

test("a number that was changed loses its old spelling", () => {
  const values = decode("[1.0, 2.0]");
  values[0] += 1;
  assert.equal(encodeTuple(values), "[2,2.0]");
});

test("what JSON.stringify would alter is refused, by its place", () => {
  const circular = [];
  circular.push(circular);
  for (const [value, complaint] of [
    [NaN, /values\[1\]: JSON cannot carry NaN/],
    [{ a: [-Infinity] }, /values\[1\]\["a"\]\[0\]: JSON cannot carry -Infinity/],
    [undefined, /undefined/],
    [new Array(1), /undefined/],
    [() => {}, /a function/],
    [new Map([[1, 2]]), /Map/],
    [Promise.resolve(), /Promise/],
    [Buffer.from("a"), /Uint8Array/],
    [new Date(NaN), /invalid Date/],
    [JSON.parse("9007199254740993"), /past 2\^53/],
    ["🌧".slice(0, 1), /surrogate/],
    [circular, /circular/],
  ]) {
    assert.throws(() => encodeTuple(["ok", value]), complaint);
  }
  assert.throws(() => encodeTuple("word"), /an array of values/);
});

test("every character survives", () => {
  for (let code = 0; code < 0x10100; code++) {
    const char = String.fromCodePoint(code);
    for (const text of [char, char.padStart(40)]) {
      if (code < 0xd800 || code > 0xdfff) assert.equal(encodeTuple([text]), JSON.stringify([text]));
      else assert.throws(() => encodeTuple([text]), /surrogate/);
    }
  }
});

test("floats, raw JSON, dates and absent properties", () => {
  assert.equal(
    encodeTuple([float(1), float(0.5), float(2 ** 60), 1e21, rawJSON("[1.50,\n2]"), new Date(0), { a: undefined }]),
    '[1.0,0.5,1.152921504606847e+18,1e+21,[1.50,2],"1970-01-01T00:00:00.000Z",{}]',
  );
  assert.throws(() => rawJSON("1],[2"), SyntaxError);
  assert.throws(() => float(NaN), TypeError);
});

test("messages are whole wherever a read ends", () => {
  const bytes = Buffer.from('{"a":"红🌧"}\nend\n\n{"b":"\\nend\\n"}\nend\n');
  for (let size = 1; size <= bytes.length; size++) {
    const messages = [];
    const take = splitMessages((message) => messages.push(message));
    for (let at = 0; at < bytes.length; at += size) take(bytes.subarray(at, at + size));
    assert.deepEqual(messages, [{ a: "红🌧" }, { b: "\nend\n" }]);
  }
});
