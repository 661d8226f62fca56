"use strict";
// Writes JSON, refusing whatever JSON.stringify would alter without a word.

const { spellings } = require("./decode.js");

const MAX_DEPTH = 500;
const NEEDS_ESCAPE = /[^ !#-[\]-\uffff]/;
const { charCodeAt } = String.prototype;

/** JSON text that is emitted as it is. */
class RawJSON {
  /** @param {string} text */
  constructor(text) {
    /** @readonly */
    this.rawJSON = text;
    Object.freeze(this);
  }
}

/** @param {string} text */
function rawJSON(text) {
  if (typeof text !== "string") throw new TypeError(`rawJSON needs a string, not ${typeof text}`);
  JSON.parse(text);
  return new RawJSON(text.replace(/[\r\n]/g, ""));
}

/** @param {number} number */
function float(number) {
  if (!Number.isFinite(number)) throw new TypeError(`float needs a finite number, not ${String(number)}`);
  const text = Math.abs(number) > Number.MAX_SAFE_INTEGER ? number.toExponential() : String(number);
  return new RawJSON(/[.e]/.test(text) ? text : `${text}.0`);
}

/** A value that cannot be emitted. */
class UnsendableError extends TypeError {
  #path = "";

  /** Where in the tuple the value is. */
  get path() {
    return this.#path;
  }

  /** @param {string | number} key Names the value's place, so far as it is known, in what holds it. */
  within(key) {
    this.#path = `[${JSON.stringify(key)}]${this.#path}`;
  }
}

/**
 * Returns the JSON text of a tuple.
 * @param {readonly unknown[]} values
 */
function encodeTuple(values) {
  if (!Array.isArray(values)) throw new TypeError("emit needs an array of values, as in emit([word])");
  const first = values[0];
  if (values.length === 1 && typeof first === "string" && isShortAndPlain(first)) return '["' + first + '"]';
  try {
    return encode(values);
  } catch (error) {
    if (!(error instanceof UnsendableError)) throw error;
    throw new UnsendableError(`cannot emit values${error.path.slice(0, 80)}: ${error.message}`);
  }
}

/**
 * @param {any} value
 * @returns {string}
 */
function encode(value, depth = 0) {
  switch (typeof value) {
    case "string":
      return encodeString(value);
    case "number":
      return encodeNumber(value);
    case "bigint":
    case "boolean":
      return String(value);
    case "object":
      return value === null ? "null" : encodeObject(value, depth + 1);
    default:
      throw new UnsendableError(`JSON cannot carry ${value === undefined ? "undefined" : `a ${typeof value}`}`);
  }
}

/**
 * Reports whether a string needs no escapes, for those so short that looking is quicker than JSON.stringify.
 * @param {string} string
 */
function isShortAndPlain(string) {
  // V8 has so many kinds of string that a plain string.length or string.charCodeAt here is a slow look-up.
  const { length } = `${string}`;
  if (length > 32) return false;
  for (let i = 0; i < length; i++) {
    const code = charCodeAt.call(string, i);
    if (code < 0x20 || code === 0x22 || code === 0x5c || (code >= 0xd800 && code <= 0xdfff)) return false;
  }
  return true;
}

/** @param {string} string */
function encodeString(string) {
  if (isShortAndPlain(string)) return `"${string}"`;
  if (!string.isWellFormed()) throw new UnsendableError("UTF-8 cannot carry half of a surrogate pair");
  return NEEDS_ESCAPE.test(string) ? JSON.stringify(string) : `"${string}"`;
}

/** @param {number} number */
function encodeNumber(number) {
  const size = Math.abs(number);
  if (!Number.isFinite(number)) throw new UnsendableError(`JSON cannot carry ${number}`);
  // From 1e21 a number is written with an exponent, and so no longer passes for an exact integer.
  if (size > Number.MAX_SAFE_INTEGER && size < 1e21) {
    throw new UnsendableError(
      `${number} is past 2^53 and may have been rounded: use a BigInt, or float(x) if it need not be exact`,
    );
  }
  return String(number);
}

/**
 * @param {any} object
 * @param {number} depth
 */
function encodeObject(object, depth) {
  if (depth > MAX_DEPTH) throw new UnsendableError(`it is circular, or nested more than ${MAX_DEPTH} deep`);
  if (Array.isArray(object)) {
    let text = "[";
    for (let i = 0; i < object.length; i++) text += (i > 0 ? "," : "") + encodeMember(object, i, depth);
    return `${text}]`;
  }
  if (object instanceof RawJSON) return object.rawJSON;
  if (object instanceof Date && Number.isNaN(object.getTime())) throw new UnsendableError("it is an invalid Date");
  if (typeof object.toJSON === "function" && !ArrayBuffer.isView(object)) return encode(object.toJSON(), depth);
  const kind = Object.prototype.toString.call(object);
  if (kind !== "[object Object]") {
    throw new UnsendableError(`JSON cannot carry a value of type ${kind.slice("[object ".length, -1)}`);
  }
  let members = "";
  for (const key of Object.keys(object)) {
    if (object[key] === undefined) continue;
    members += `${members === "" ? "" : ","}${encodeString(key)}:${encodeMember(object, key, depth)}`;
  }
  return `{${members}}`;
}

/**
 * Returns the JSON text of owner[key], with a number spelt as it was when it arrived.
 * @param {any} owner
 * @param {string | number} key
 * @returns {string}
 */
function encodeMember(owner, key, depth = 0) {
  const value = owner[key];
  if (typeof value === "number") {
    const spelling = spellings.get(owner)?.get(key);
    if (spelling !== undefined && Object.is(Number(spelling), value)) return spelling;
  }
  try {
    return encode(value, depth);
  } catch (error) {
    if (error instanceof UnsendableError) error.within(key);
    throw error;
  }
}

exports.RawJSON = RawJSON;
exports.UnsendableError = UnsendableError;
exports.encode = encode;
exports.encodeMember = encodeMember;
exports.encodeTuple = encodeTuple;
exports.float = float;
exports.rawJSON = rawJSON;
