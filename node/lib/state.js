"use strict";

const { decode } = require("./decode.js");
const { UnsendableError } = require("./encode.js");
const { frame } = require("./outbox.js");
const { deepFreeze, keyOf, keyText, nameOf, savedText } = require("./saved.js");

/** An array or object that user code has no hold on. */
class Shelved {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/** A bolt's copy of its state, and the side of it that faces the worker. Its maps are by the name of the key. */
class StateCopy {
  /** @type {Map<string, any>} */
  #entries = new Map();
  /** @type {Set<string>} The keys that this call has set, deleted or looked for in vain. */
  changed = new Set();
  /** @type {Map<string, string>} The arrays and objects that this call has read, as they were then. */
  lent = new Map();
  /** Whether the topology gives the bolt state, and whether a call is open. */
  given = false;
  calling = false;
  maxBytes = Infinity;

  get entries() {
    if (this.given && this.calling) return this.#entries;
    if (!this.given) throw new Error("this bolt has no state: give it `state: true` in the topology");
    throw new Error("state can be used only while a tuple, tick or finish is handled: not in initialize or close");
  }

  /** @param {Record<string, any>} message A `state` or `forget` message. */
  apply({ command, tuples }) {
    for (const [key, value] of tuples) {
      if (command === "forget") this.#entries.delete(nameOf(key));
      else this.#entries.set(nameOf(key), value);
    }
  }

  /** Ends a call, and returns the messages that report its changes. */
  close() {
    this.calling = false;
    /** @type {string[][]} */
    const [kept, gone] = [[], []];
    let refusals = "";
    for (const name of this.lent.size > 0 ? new Set([...this.lent.keys(), ...this.changed]) : this.changed) {
      try {
        const text = this.#takeBack(name);
        if (text === null) gone.push(`[${keyText(name)}]`);
        // A mere read must not put off the key's expiry.
        else if (this.changed.has(name) || text !== this.lent.get(name)) kept.push(`[${keyText(name)},${text}]`);
      } catch (error) {
        if (!(error instanceof UnsendableError)) throw error;
        this.#entries.delete(name); // NaN fails the call, and the worker restores the key
        const msg = `cannot save state[${keyText(name).slice(0, 200)}]: ${error.message}`;
        refusals += frame({ command: "error", msg }) + this.#frames("state", [`[${keyText(name)},NaN]`]);
      }
    }
    this.changed.clear();
    this.lent.clear();
    return refusals + this.#frames("state", kept) + this.#frames("forget", gone);
  }

  /**
   * Returns the JSON of a key's value, or null if it has none, and freezes what user code may still hold.
   * @param {string} name
   */
  #takeBack(name) {
    const value = this.#entries.get(name);
    if (value === undefined && !this.#entries.has(name)) return null;
    const text = savedText(value);
    if (!this.#fits(text)) throw new UnsendableError("it is larger than rainband.message.max.bytes");
    if (typeof value === "object" && value !== null) {
      deepFreeze(value);
      this.#entries.set(name, new Shelved(text));
    }
    return text;
  }

  /** @param {string} text */
  #fits(text) {
    return text.length * 3 <= this.maxBytes || Buffer.byteLength(text) <= this.maxBytes;
  }

  /**
   * @param {string} command
   * @param {string[]} rows
   * @returns {string}
   */
  #frames(command, rows) {
    if (rows.length === 0) return "";
    const joined = rows.join();
    if (rows.length === 1 || this.#fits(joined)) return `{"command":"${command}","tuples":[${joined}]}\nend\n`;
    return this.#frames(command, rows.splice(0, rows.length >> 1)) + this.#frames(command, rows);
  }
}

/** What user code sees of a StateCopy. types/index.d.ts documents it. */
class State {
  #copy;

  /** @param {StateCopy} copy */
  constructor(copy) {
    this.#copy = copy;
    Object.freeze(this); // so that state[key] = value throws, where it would save nothing
  }

  get size() {
    return this.#copy.entries.size;
  }

  /** @param {unknown} key */
  get(key) {
    const name = nameOf(key);
    const { entries, changed, lent } = this.#copy;
    let value = entries.get(name);
    if (value === undefined) changed.add(name);
    if (typeof value !== "object" || value === null || changed.has(name) || lent.has(name)) return value;
    lent.set(name, value instanceof Shelved ? value.text : savedText(value));
    if (value instanceof Shelved) entries.set(name, (value = decode(value.text)));
    return value;
  }

  /**
   * @param {unknown} key
   * @param {unknown} value
   */
  set(key, value) {
    const name = nameOf(key);
    this.#copy.entries.set(name, value);
    this.#copy.changed.add(name);
    return this;
  }

  /** @param {unknown} key */
  has(key) {
    const name = nameOf(key);
    const found = this.#copy.entries.has(name);
    if (!found) this.#copy.changed.add(name);
    return found;
  }

  /** @param {unknown} key */
  delete(key) {
    const name = nameOf(key);
    const found = this.#copy.entries.delete(name);
    this.#copy.changed.add(name);
    return found;
  }

  clear() {
    for (const key of this.keys()) this.delete(key);
  }

  /** @returns {IterableIterator<any>} */
  *keys() {
    for (const name of this.#copy.entries.keys()) yield keyOf(name);
  }

  /** @returns {IterableIterator<any>} */
  *values() {
    for (const key of this.keys()) yield this.get(key);
  }

  /** @returns {IterableIterator<[any, any]>} */
  *entries() {
    for (const key of this.keys()) yield [key, this.get(key)];
  }

  /** @param {(value: any, key: any) => void} visit */
  forEach(visit) {
    for (const [key, value] of this) visit(value, key);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  /** Keeps emit from taking this for an empty object. */
  get [Symbol.toStringTag]() {
    return "State";
  }
}

exports.State = State;
exports.StateCopy = StateCopy;
