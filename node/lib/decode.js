"use strict";
// Reads JSON without losing what JSON.parse loses: integers past 2^53, and the spelling of numbers.

/**
 * For each decoded array or object, the text of those of its numbers that JavaScript would write
 * differently, such as 1.0. The encoder uses it for as long as the number is unchanged.
 * @type {WeakMap<object, Map<string | number, string>>}
 */
const spellings = new WeakMap();

// Ends just before every number that may not survive JSON.parse and JSON.stringify, and before little else.
const DELICATE = /[,:[]\s*(?=-?(?:[\d.]{16}|\d+\.\d*0[\s,\]}]|[\d.]+[eE]|0\.0{6})|-0[\s,\]}])/g;
const NUMBER = /-?\d+([.eE][\d.eE+-]*)?/y;
const [SPACE, QUOTE, COMMA, COLON, BACKSLASH] = Array.from(' ",:\\', (char) => char.charCodeAt(0));
/** V8 copies a slice that is shorter than this. A longer one would keep the whole message alive. */
const SHARED_SLICE = 13;

/**
 * Decodes valid JSON text. An integer that a Number cannot hold safely becomes a BigInt.
 * @param {string} text
 * @returns {any}
 */
function decode(text) {
  return hasDelicateNumber(text) ? new ExactReader(text).value([], 0) : JSON.parse(text);
}

/**
 * Decodes a message from the worker. A batch of bare strings need not be searched for numbers.
 * @param {string} text
 * @returns {any}
 */
function decodeMessage(text) {
  if (text.endsWith('"]}')) {
    const message = JSON.parse(text);
    if (message.values?.every((/** @type {unknown} */ value) => typeof value === "string")) return message;
  }
  return decode(text);
}

/**
 * Reports whether JSON.parse would lose something of a number, or of what looks like one inside a string.
 * @param {string} text
 */
function hasDelicateNumber(text) {
  for (DELICATE.lastIndex = 0; DELICATE.test(text); ) {
    NUMBER.lastIndex = DELICATE.lastIndex;
    const [spelling = "0", fraction] = NUMBER.exec(text) ?? [];
    const number = Number(spelling);
    if ((fraction === undefined && !Number.isSafeInteger(number)) || String(number) !== spelling) return true;
  }
  return false;
}

/**
 * Returns an array of one element of a decoded array, which keeps its spelling.
 * @param {unknown[]} array
 * @param {number} index
 */
function wrap(array, index) {
  const wrapped = [array[index]];
  const spelling = typeof wrapped[0] === "number" ? spellings.get(array)?.get(index) : undefined;
  if (spelling !== undefined) spellings.set(wrapped, new Map([[0, spelling]]));
  return wrapped;
}

class ExactReader {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.at = 0;
  }

  /** Moves to the next value or closing bracket, and returns its first character. */
  peek() {
    const { text } = this;
    for (let { at } = this; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code > SPACE && code !== COMMA && code !== COLON) return text[(this.at = at)];
    }
    throw new SyntaxError("JSON text ends too soon");
  }

  /**
   * Reads the value that will be stored in owner under key.
   * @param {object} owner
   * @param {string | number} key
   * @returns {unknown}
   */
  value(owner, key) {
    switch (this.peek()) {
      case '"':
        return this.string();
      case "[":
        return this.array();
      case "{":
        return this.object();
      case "t":
        return this.word(true);
      case "f":
        return this.word(false);
      case "n":
        return this.word(null);
      default:
        return this.number(owner, key);
    }
  }

  /** @param {boolean | null} value */
  word(value) {
    this.at += String(value).length;
    return value;
  }

  /** @returns {string} */
  string() {
    const { text, at: start } = this;
    let end = start + 1;
    let escaped = false;
    for (let code; end < text.length && (code = text.charCodeAt(end)) !== QUOTE; end += code === BACKSLASH ? 2 : 1) {
      escaped ||= code === BACKSLASH;
    }
    this.at = end + 1;
    if (!escaped && end - start <= SHARED_SLICE) return text.slice(start + 1, end);
    return JSON.parse(text.slice(start, this.at));
  }

  array() {
    /** @type {unknown[]} */
    const array = [];
    this.at++;
    while (this.peek() !== "]") array.push(this.value(array, array.length));
    this.at++;
    return array;
  }

  object() {
    /** @type {Record<string, unknown>} */
    const object = {};
    this.at++;
    while (this.peek() !== "}") {
      const key = this.string();
      const value = this.value(object, key);
      if (key !== "__proto__") object[key] = value;
      else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
    }
    this.at++;
    return object;
  }

  /**
   * @param {object} owner
   * @param {string | number} key
   */
  number(owner, key) {
    NUMBER.lastIndex = this.at;
    const match = NUMBER.exec(this.text);
    if (match === null) throw new SyntaxError(`no JSON value at offset ${this.at}`);
    this.at = NUMBER.lastIndex;
    const [text, fraction] = match;
    const number = Number(text);
    if (fraction === undefined && !Number.isSafeInteger(number)) return BigInt(text);
    if (String(number) !== text) spellings.set(owner, (spellings.get(owner) ?? new Map()).set(key, text));
    return number;
  }
}

exports.decode = decode;
exports.decodeMessage = decodeMessage;
exports.spellings = spellings;
exports.wrap = wrap;
