"use strict";
// Runs a component inside a test, through the code that serves a real worker.
// types/testing.d.ts documents the public members.

const { ATTACH, LEVELS } = require("./component.js");
const { decode } = require("./decode.js");
const { encode } = require("./encode.js");
const { keyOf, keyText, nameOf, savedText } = require("./saved.js");

/** @typedef {import("../types/testing.js").Options} Options */
/** @typedef {import("../types/testing.js").Failure} Failure */
/** @typedef {Record<string, any>} Message */

// NaN, which stands for a value that cannot be saved, is not JSON.
const UNSAVED = /,NaN\]\]\}$/;
const REFUSED = ']],"refused":true}';
// An hour, so that what a test sees does not depend on how fast it runs.
const PROGRESS_MS = 3_600_000;

class Tester {
  /** @type {import("../types/testing.js").Emitted[]} */
  emits = [];
  /** @type {{ level: string, message: string }[]} */
  logs = [];
  /** @type {string[]} */
  errors = [];
  /** @type {Record<string, number>} */
  metrics = {};
  /** @type {Message} What the component asked for in the handshake. */
  accepted = {};
  #options;
  #runner;
  #calls = 0;
  /** @type {Map<number, (done: Message) => void>} Who waits for each call. The handshake is call 0. */
  #open = new Map();

  /**
   * @param {import("./component.js").Component} component
   * @param {Options} options
   */
  constructor(component, options) {
    this.#options = options;
    this.#runner = component[ATTACH]((text) => {
      for (const line of text.split("\nend\n").slice(0, -1)) this.hear(decode(line.replace(UNSAVED, REFUSED)));
    });
  }

  /** @param {"bolt" | "spout"} role */
  async start(role) {
    const { conf, outputs, fields, from = "source", stream = "default", concurrency = 1 } = this.#options;
    const context = {
      taskid: 1,
      componentid: role,
      "task->component": { 1: role, 2: from },
      "stream->outputfields": outputs,
      "source->stream->fields": { [from]: { [stream]: fields } },
    };
    const { state, window, position } = this.#options;
    const offer = { version: 1, role, concurrency, progress_ms: PROGRESS_MS, state: Boolean(state), window, position };
    await this.#exchange(0, { conf: { ...conf, "rainband.batch": offer }, context });
    return this;
  }

  /**
   * Makes a call, and returns the message that closes it.
   * @param {Message} message
   */
  async call(message) {
    const call = ++this.#calls;
    const done = await this.#exchange(call, { ...message, call });
    if (done.error) throw new Error(done.error);
    return done;
  }

  /** @param {string} text A message that has no answer. */
  tell(text) {
    this.#runner.receive(decode(text));
  }

  /**
   * @param {number} call
   * @param {Message} message
   * @returns {Promise<Message>}
   */
  #exchange(call, message) {
    const answered = new Promise((resolve) => this.#open.set(call, resolve));
    this.#runner.receive(decode(encode(message)));
    return Promise.race([answered, this.#runner.closed.then(() => Promise.reject(new Error("it is closed")))]);
  }

  /** @param {Message} message */
  hear(message) {
    const { command, name } = message;
    if (command === "log") this.logs.push({ level: LEVELS[message.level], message: message.msg });
    if (command === "error") this.errors.push(message.msg);
    if (message.kind === "counter") this.metrics[name] = (this.metrics[name] ?? 0) + message.params;
    if (message.kind === "gauge") this.metrics[name] = message.params;
    if (command === "emit") this.#hearEmit(message);
    if (message.pid) this.accepted = message.batch;
    if (message.pid || command === "done") this.#open.get(message.call ?? 0)?.(message);
  }

  /** @param {Message} message */
  #hearEmit({ tuples, stream = "default", task, ids, first, counts, anchors, need_task_ids: needTaskIds }) {
    const owners = /** @type {number[]=} */ (counts)?.flatMap((count, i) => Array(count).fill([first + i]));
    const { outputs, receivers = [] } = this.#options;
    for (const [i, values] of tuples.entries()) {
      const inputs = owners?.[i] ?? anchors ?? [];
      if (!Array.isArray(values)) continue; // a spout's unsendable record, which is among the errors
      if (outputs === undefined || outputs[stream]?.length === values.length) {
        this.emits.push({ values, stream, task, id: ids?.[i] ?? undefined, anchors: this.valuesOf(inputs) });
      } else {
        this.refuseEmit(inputs, `cannot emit ${encode(values)} on ${stream}: the outputs are ${encode(outputs)}`);
      }
    }
    const tasks = tuples.map(() => (task ? [task] : receivers));
    if (needTaskIds) this.#runner.receive({ command: "task_ids", tasks });
  }

  /**
   * @param {number[]} _ids
   * @returns {any[][]}
   */
  valuesOf(_ids) {
    return [];
  }

  /**
   * @param {number[]} _anchors
   * @param {string} error
   */
  refuseEmit(_anchors, error) {
    this.errors.push(error);
  }

  values(stream = "default") {
    return this.emits.filter((emit) => emit.stream === stream).map((emit) => emit.values);
  }

  close() {
    this.#runner.end();
    return this.#runner.closed;
  }
}

class BoltTester extends Tester {
  /** @type {any[][]} */
  acked = [];
  /** @type {Failure[]} */
  failed = [];
  /** @type {Failure[]} */
  rejected = [];
  /** @type {any[][]} Every input so far. Its id is its place here, from 1. */
  #inputs = [];
  /** @type {Set<number>} */
  #pending = new Set();
  #onSettled = () => {};
  #source;
  /** @type {Map<string, string> | null} The JSON of each saved value, by the name of its key. */
  #saved = null;
  /** @type {Message[]} What the open call has said of the state. */
  #changes = [];

  /**
   * @param {import("./bolt.js").Bolt} bolt
   * @param {Options} options
   */
  constructor(bolt, options) {
    super(bolt, options);
    this.#source = { comp: options.from ?? "source", stream: options.stream ?? "default", task: 2 };
    const entries = typeof options.state === "object" ? [...options.state] : [];
    if (options.state) this.#saved = new Map(entries.map(([key, value]) => [nameOf(key), savedText(value)]));
  }

  /** @param {"bolt" | "spout"} role */
  async start(role) {
    await super.start(role);
    this.#restore(this.#saved?.keys() ?? []);
    return this;
  }

  /** @returns {[any, any][]} */
  get state() {
    return [...(this.#saved ?? [])].map(([name, text]) => [keyOf(name), decode(`[${text}]`)[0]]);
  }

  /** @param {...any[]} tuples */
  async feed(...tuples) {
    if (!tuples.every(Array.isArray)) throw new TypeError('each tuple is an array of values, as in feed(["a b"])');
    await this.#deliver(tuples);
  }

  /**
   * @param {any[][]} tuples
   * @param {{ key?: unknown, start?: number | null, end?: number | null }} window
   */
  async feedWindow(tuples, { key = null, start = null, end = null } = {}) {
    const { comp, stream, task } = this.#source;
    await this.#deliver([[key, start, end, [[comp, stream, task, tuples]]]], "window");
  }

  /** @param {unknown} key */
  async expire(key) {
    const text = this.#saved?.get(nameOf(key));
    if (text === undefined) throw new RangeError(`the state has no key ${encode(key)}`);
    this.#saved?.delete(nameOf(key));
    this.#restore([nameOf(key)]);
    if (this.accepted.expired) await this.#deliver([[key, decode(`[${text}]`)[0]]], "expired");
  }

  /**
   * @param {any[][]} tuples
   * @param {string} [kind]
   */
  async #deliver(tuples, kind) {
    const ids = tuples.map((values) => this.#inputs.push(values));
    for (const id of ids) this.#pending.add(id);
    const flaw = await this.#transact({ command: "batch", kind, first: ids[0] ?? 0, ...this.#source, tuples });
    if (flaw === null) return this.accepted.manual_ack ? undefined : this.#settle("ack", ids, "");
    if (ids.length === 1) return this.#settle("fail", ids, flaw);
    const rest = this.valuesOf(ids.filter((id) => this.#pending.delete(id)));
    // If no tuple was named, each is tried alone.
    for (const batch of rest.length < ids.length ? [rest] : rest.map((values) => [values])) {
      if (batch.length > 0) await this.#deliver(batch, kind);
    }
  }

  /**
   * Makes a call. If the bolt has state and fails, undoes the call as the worker would, and says why.
   * @param {Message} message
   */
  async #transact(message) {
    const [emits, pending] = [this.emits.length, this.#pending.size];
    let failed = true;
    try {
      await this.call(message);
      failed = this.#pending.size < pending || this.#changes.some((change) => change.refused);
    } finally {
      const rows = this.#changes.splice(0).flatMap((change) => change.tuples);
      if (failed && this.#saved) this.emits.length = emits;
      if (failed) this.#restore(rows.map(([key]) => nameOf(key)));
      for (const row of failed ? [] : rows) {
        if (row.length > 1) this.#saved?.set(nameOf(row[0]), savedText(row[1]));
        else this.#saved?.delete(nameOf(row[0]));
      }
    }
    return failed && this.#saved ? (this.errors.at(-1) ?? "") : null;
  }

  /** @param {Iterable<string>} names */
  #restore(names) {
    for (const name of names) {
      const text = this.#saved?.get(name);
      if (text === undefined) this.tell(`{"command":"forget","tuples":[[${keyText(name)}]]}`);
      else this.tell(`{"command":"state","tuples":[[${keyText(name)},${text}]]}`);
    }
  }

  /** @param {"tick" | "finish"} command */
  async #callAlone(command) {
    const flaw = await this.#transact({ command });
    if (flaw !== null) throw new Error(flaw);
  }

  tick() {
    return this.#callAlone("tick");
  }

  finish() {
    return this.#callAlone("finish");
  }

  async settled() {
    while (this.#pending.size > 0) await new Promise((resolve) => (this.#onSettled = () => resolve(null)));
  }

  /** @param {Message} message */
  hear(message) {
    super.hear(message);
    if (message.command === "state" || message.command === "forget") this.#changes.push(message);
    if (["ack", "fail", "reject"].includes(message.command)) this.#settle(message.command, message.ids, message.error);
  }

  /** @param {number[]} ids */
  valuesOf(ids) {
    return ids.map((id) => this.#inputs[id - 1]);
  }

  /**
   * @param {number[]} anchors
   * @param {string} error
   */
  refuseEmit(anchors, error) {
    if (anchors.length > 0) this.#settle("fail", anchors, error);
    else super.refuseEmit(anchors, error);
  }

  /**
   * @param {string} outcome
   * @param {number[]} ids
   * @param {string} error
   */
  #settle(outcome, ids, error) {
    for (const values of this.valuesOf(ids.filter((id) => this.#pending.delete(id)))) {
      if (outcome === "ack") this.acked.push(values);
      else (outcome === "fail" ? this.failed : this.rejected).push({ values, error });
    }
    this.#onSettled();
  }
}

class SpoutTester extends Tester {
  ended = false;

  async pull(limit = 1000) {
    const start = this.emits.length;
    for (let before = -1; before < this.emits.length && this.emits.length < start + limit && !this.ended; ) {
      before = this.emits.length;
      this.ended = Boolean((await this.call({ command: "next", max: start + limit - before })).end);
    }
    return this.emits.slice(start).map((emit) => emit.values);
  }

  async position() {
    return (await this.call({ command: "position" })).position;
  }

  /** @param {...unknown} acks */
  async ack(...acks) {
    await this.call({ command: "next", max: 0, acks });
  }

  /** @param {...unknown} fails */
  async fail(...fails) {
    await this.call({ command: "next", max: 0, fails });
  }

  async activate() {
    await this.call({ command: "activate" });
  }

  async deactivate() {
    await this.call({ command: "deactivate" });
  }
}

/**
 * @param {import("./bolt.js").Bolt} bolt
 * @param {Options} options
 */
function testBolt(bolt, options = {}) {
  return new BoltTester(bolt, options).start("bolt");
}

/**
 * @param {import("./spout.js").Spout} spout
 * @param {Options} options
 */
async function testSpout(spout, options = {}) {
  const tester = await new SpoutTester(spout, options).start("spout");
  await tester.activate();
  return tester;
}

exports.testBolt = testBolt;
exports.testSpout = testSpout;
