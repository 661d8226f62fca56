"use strict";
// Reads JSON without losing what JSON.parse loses: integers past 2^53, and the spelling of numbers.

/**
 * For each decoded array or object, the text of those of its numbers that JavaScript would write
 * differently, such as 1.0. The encoder uses it for as long as the number is unchanged.
 * @type {WeakMap<object, Map<string | number, string>>}
 */
const spellings = new WeakMap();

// Matches every number that may not survive JSON.parse and JSON.stringify, and little else.
const DELICATE = /[,:[]\s*(?:-?(?:[\d.]{16}|\d+\.\d*0[\s,\]}]|[\d.]+[eE]|0\.0{6})|-0[\s,\]}])/;
const NUMBER = /-?\d+([.eE][\d.eE+-]*)?/y;

/**
 * Decodes valid JSON text. An integer that a Number cannot hold safely becomes a BigInt.
 * @param {string} text
 * @returns {any}
 */
function decode(text) {
  return DELICATE.test(text) ? new ExactReader(text).value([], 0) : JSON.parse(text);
}

class ExactReader {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.at = 0;
  }

  /** Moves to the next value or closing bracket, and returns its first character. */
  peek() {
    for (;;) {
      const char = this.text[this.at];
      if (char === undefined) throw new SyntaxError("JSON text ends too soon");
      if (char > " " && char !== "," && char !== ":") return char;
      this.at++;
    }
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
    while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
    this.at = end + 1;
    // Parsing makes a copy. A slice would keep the whole message alive for as long as it is held.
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
exports.spellings = spellings;
