"use strict";

const { performance } = require("node:perf_hooks");
const { inspect } = require("node:util");
const { UnsendableError, encode, encodeTuple } = require("./encode.js");
const { checkOptions, frame, routeOf } = require("./outbox.js");
const { Runner, isThenable } = require("./runner.js");
const { savedText } = require("./saved.js");

/** @typedef {import("./spout.js").Spout} Spout */
/** @typedef {import("./outbox.js").Span} Span */

const EMIT_OPTIONS = ["id", "stream", "task", "needTaskIds"];
/** How long a call goes on asking for tuples. */
const TURN_MS = 5;
/** How long a call waits for an async nextTuple before it is closed without it. */
const PATIENCE_MS = 50;

class SpoutRunner extends Runner {
  ended = false;
  #spout;
  #base;
  #emitted = 0;
  /** Set by a `fail`, which may have left a record for nextTuple, until that yields nothing. */
  #retrying = false;
  /** Whether a call is open. A spout may write emits only then. */
  #calling = false;
  /** @type {Request | null} A nextTuple that no call has seen the end of. There is never a second. */
  #request = null;

  /**
   * @param {Spout} spout
   * @param {Spout} base Has the methods that the spout has not overridden.
   * @param {(text: string) => void} write
   */
  constructor(spout, base, write) {
    super(spout, "spout", write);
    this.#spout = spout;
    this.#base = base;
  }

  async initialize() {
    await super.initialize();
    if ("position" in this.offer) await this.#spout.seek(this.offer.position);
  }

  traits() {
    const [spout, base] = [this.#spout, this.#base];
    if (spout.nextTuple === base.nextTuple) throw new TypeError(`${spout.constructor.name} must define nextTuple`);
    const resumable = spout.position !== base.position && typeof spout.position === "function"; // or a plain field
    if (resumable !== (spout.seek !== base.seek)) {
      throw new TypeError(`${spout.constructor.name} must define both position and seek, or neither`);
    }
    return { ack: spout.ack !== base.ack, fail: spout.fail !== base.fail, resumable };
  }

  /**
   * Nothing is awaited here, or an emit could come between the position and the answer.
   * @param {number} call
   */
  #reportPosition(call) {
    try {
      this.outbox.follow(`{"command":"done","call":${call},"position":${savedText(this.#spout.position())}}\nend\n`);
    } catch (error) {
      throw error instanceof UnsendableError ? new TypeError(`cannot save the position: ${error.message}`) : error;
    }
    super.flush();
  }

  /** @param {import("./runner.js").Call} call */
  async answer({ command, call, max, acks = [], fails = [] }) {
    if (command === "position") return this.#reportPosition(call);
    if (command !== "next" && command !== "activate" && command !== "deactivate") return;
    this.#calling = true;
    if (this.outbox.size > 0) this.flushSoon();
    if (command === "next") {
      await this.#deliver(acks, this.#spout.ack);
      await this.#deliver(fails, this.#spout.fail);
      this.#retrying ||= fails.length > 0;
      await this.#fill(max);
    } else {
      await this.#spout[command]();
    }
    this.outbox.follow(frame({ command: "done", call, end: this.#exhausted() || undefined }));
    this.flush();
    this.#calling = false;
  }

  /** A nextTuple that said done and is still running may yet emit. */
  #exhausted() {
    return this.ended && !this.#retrying && this.#request === null;
  }

  flush() {
    if (this.#calling) super.flush();
  }

  /**
   * @param {unknown[]} ids
   * @param {(id: unknown) => unknown} handler
   */
  async #deliver(ids, handler) {
    for (const id of ids) {
      const result = handler.call(this.#spout, id);
      if (isThenable(result)) await result;
    }
  }

  /**
   * Asks for tuples until there are enough, a request yields none, or the turn is over.
   * @param {number} max
   */
  async #fill(max) {
    const [start, turnEnds] = [this.#emitted, performance.now() + TURN_MS];
    while (this.#emitted < start + max && !this.#exhausted()) {
      const before = this.#emitted;
      const result = this.#request === null ? this.#spout.nextTuple() : undefined;
      if (isThenable(result)) this.#request = new Request(result);
      if (this.#request !== null) {
        const hasNews = before > start || this.outbox.size > 0;
        if (!(await this.#request.endsWithin(hasNews ? TURN_MS : PATIENCE_MS))) break;
        this.#request = null;
      }
      this.#retrying &&= this.#emitted > before;
      if (this.#emitted === before || performance.now() >= turnEnds) break;
    }
  }

  /**
   * @param {readonly unknown[]} values
   * @param {import("../types/index.js").SpoutEmitOptions} options
   */
  emit(values, options) {
    checkOptions(options, EMIT_OPTIONS);
    if (options.needTaskIds && !this.started) throw new Error("a spout cannot ask for task ids in initialize");
    /** @type {Span} */
    const span = {
      route: routeOf(options),
      input: "",
      tuples: this.#encode(values),
      count: 1,
      ids: encode(options.id ?? null),
      onTasks: null,
    };
    const tasks = options.needTaskIds ? new Promise((resolve) => (span.onTasks = resolve)) : undefined;
    this.outbox.add(span);
    this.#emitted++;
    if (this.outbox.size >= this.bufferChars) this.flush();
    else if (tasks) this.flushSoon();
    return tasks;
  }

  /** @param {readonly unknown[]} values */
  #encode(values) {
    try {
      return encodeTuple(values);
    } catch (error) {
      if (!(error instanceof UnsendableError)) throw error;
      // Throwing would restart the spout, only to meet the same record again. A description is no
      // tuple, so the worker dead-letters it in the record's place.
      this.component.reportError(error);
      return JSON.stringify(`${error.message}: ${inspect(values)}`);
    }
  }
}

/** An async nextTuple, which any number of calls may wait for in turn. */
class Request {
  #promise;
  #ended = false;
  #wake = () => {};

  /** @param {PromiseLike<unknown>} result */
  constructor(result) {
    const end = () => {
      this.#ended = true;
      this.#wake();
    };
    this.#promise = Promise.resolve(result);
    this.#promise.then(end, end);
  }

  /**
   * Resolves to whether it ended in time. If it threw, so does this.
   * @param {number} ms
   */
  async endsWithin(ms) {
    await undefined; // one that never really waited ends here, with no timer
    if (!this.#ended) {
      let timer;
      await new Promise((resolve) => (timer = setTimeout((this.#wake = () => resolve(null)), ms)));
      clearTimeout(timer);
    }
    if (!this.#ended) return false;
    await this.#promise;
    return true;
  }
}

exports.SpoutRunner = SpoutRunner;
