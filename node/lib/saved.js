"use strict";
// The keys and values that can be saved: those that come back from JSON as they went in.

const { decode } = require("./decode.js");
const { UnsendableError, encode } = require("./encode.js");

/** The protocol allows 500, with the message around it. */
const MAX_DEPTH = 400;
/** Starts the name of a key that is not simply a string. */
const MARK = "\0";

/**
 * Returns a value as JSON, with the members of objects sorted if asked. Throws if it would not come back the same.
 * @param {any} value
 * @returns {string}
 */
function savedText(value, asKey = false, depth = 0) {
  if (typeof value === "number" && Number.isFinite(value)) {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : String(value);
  }
  if (typeof value === "bigint" && !asKey && Number.isSafeInteger(Number(value))) {
    throw new UnsendableError(`${value}n would come back as a Number: store it as one, or as a string`);
  }
  if (typeof value !== "object" || value === null) return encode(value);
  if (depth > MAX_DEPTH) throw new UnsendableError(`it is circular, or nested more than ${MAX_DEPTH} deep`);
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Array.prototype) return `[${Array.from(value, (item) => savedText(item, asKey, depth + 1))}]`;
  if (prototype !== Object.prototype) {
    const kind = prototype?.constructor?.name ?? "bare object";
    throw new UnsendableError(`a ${kind} would not come back from JSON the same: use a plain array, object or scalar`);
  }
  const names = asKey ? Object.keys(value).sort() : Object.keys(value);
  return `{${names.map((name) => `${encode(name)}:${savedText(value[name], asKey, depth + 1)}`)}}`;
}

/**
 * Returns the one string for all the keys that the worker takes for the same.
 * @param {unknown} key
 */
function nameOf(key) {
  if (typeof key === "string" && key[0] !== MARK) return key;
  try {
    return MARK + savedText(key, true);
  } catch (error) {
    throw new TypeError("a state key is the bolt's grouping value, or an array of them", { cause: error });
  }
}

/** @param {string} name */
function keyOf(name) {
  return name[0] === MARK ? decode(`[${name.slice(1)}]`)[0] : name;
}

/** @param {string} name */
function keyText(name) {
  return name[0] === MARK ? name.slice(1) : JSON.stringify(name);
}

/** @param {unknown} value */
function deepFreeze(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
}

exports.deepFreeze = deepFreeze;
exports.keyOf = keyOf;
exports.keyText = keyText;
exports.nameOf = nameOf;
exports.savedText = savedText;
