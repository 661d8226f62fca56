"use strict";

const { inspect } = require("node:util");
const { Context } = require("./context.js");
const { encode } = require("./encode.js");
const { Metrics } = require("./metrics.js");
const { Outbox, frame } = require("./outbox.js");

const VERSION = 1;
/** Which copy of the SDK this is, for the worker to compare with its own release. */
const SDK = { release: require("../package.json").version, path: __dirname.replace(/.lib$/, "") };
/** Buffered emits are sent once their text is this long, even in the middle of one input. */
const BUFFER_CHARS = 48 * 1024;

/** @typedef {{ command: string, call: number } & Record<string, any>} Call */

/**
 * Returns a thrown value as text, with its stack if it has one.
 * @param {unknown} error
 */
function describe(error) {
  return typeof error === "string" && error !== "" ? error : inspect(error);
}

/**
 * @param {any} value
 * @returns {value is PromiseLike<unknown>}
 */
function isThenable(value) {
  return typeof value?.then === "function";
}

/** Takes a component through its life: the handshake, the calls and closing. A subclass answers the calls. */
class Runner {
  outbox = new Outbox();
  metrics = new Metrics();
  bufferChars = BUFFER_CHARS;
  progressMs = 0;
  maxBytes = 64 << 20;
  /** @type {Record<string, any>} What the worker offers in the handshake. */
  offer = {};
  /** Whether the handshake has been answered, and so emits may be sent. */
  started = false;
  #role;
  #greeted = false;
  #concurrency = 1;
  #flushScheduled = false;
  /** Settles when every call so far has been answered. */
  #answered = Promise.resolve();
  /** @type {(outcome: Promise<void>) => void} */
  #close = () => {};

  /**
   * @param {import("./component.js").Component} component
   * @param {"bolt" | "spout"} role
   * @param {(text: string) => void} write
   */
  constructor(component, role, write) {
    this.component = component;
    this.#role = role;
    this.write = write;
    /** @type {Promise<void>} Settles when the component's life is over. */
    this.closed = new Promise((resolve) => (this.#close = resolve));
  }

  /** Runs the user's initialisation. */
  async initialize() {
    await this.component.initialize(this.component.conf, this.component.context);
  }

  /**
   * Returns what the component asks for in the handshake.
   * @returns {object}
   */
  traits() {
    throw new TypeError("a runner must define traits");
  }

  /**
   * Works on a call and closes it. A rejection ends the component's life.
   * @param {Call} _call
   * @returns {Promise<void>}
   */
  answer(_call) {
    throw new TypeError("a runner must define answer");
  }

  /** @param {any} message Any message from the worker. */
  receive(message) {
    if (!this.#greeted) {
      this.#greeted = true;
      this.#answered = this.#guard(this.#start(message));
    } else if (message.command === "task_ids") {
      this.outbox.answer(message.tasks);
    } else if (this.#concurrency > 1) {
      const [earlier, answering] = [this.#answered, this.#guard(this.answer(message))];
      this.#answered = answering.then(() => earlier);
    } else {
      this.#answered = this.#answered.then(() => this.#guard(this.answer(message)));
    }
  }

  /** Closes the component, once its calls are answered. */
  end() {
    const closing = this.#answered.then(async () => {
      if (!this.#greeted) throw new Error("no handshake on stdin: start this with `rainband run` or `rainband test`");
      await this.component.close();
    });
    void this.#guard(closing).then(() => this.#close(closing));
  }

  /**
   * Ends the component's life if the work fails. The result then never settles, so nothing follows it.
   * @param {Promise<void>} work
   * @returns {Promise<void>}
   */
  #guard(work) {
    return work.catch((error) => {
      this.flush();
      this.send({ command: "error", msg: describe(error) });
      this.#close(work);
      return new Promise(() => {});
    });
  }

  /** @param {{ conf?: Record<string, any>, context: Record<string, any> }} handshake */
  async #start({ conf = {}, context }) {
    const { component } = this;
    const offer = conf["rainband.batch"];
    if (!(offer?.version >= VERSION)) throw new Error("this needs a Rainband worker: the handshake offers no batches");
    if (offer.role !== this.#role) {
      throw new Error(`this program is a ${this.#role}, but the topology lists it as a ${offer.role}`);
    }
    this.progressMs = offer.progress_ms;
    this.offer = offer;
    this.maxBytes = Number(conf["rainband.message.max.bytes"] ?? this.maxBytes);
    this.bufferChars = Math.min(BUFFER_CHARS, this.maxBytes / 16);

    const { config } = /** @type {typeof import("./component.js").Component} */ (component.constructor);
    const declared = Object.entries(config).filter(([key]) => !offer.pinned?.includes(key));
    component.conf = Object.assign(conf, Object.fromEntries(declared));
    this.context = component.context = new Context(context);
    await this.initialize();

    const batch = { version: VERSION, role: this.#role, sdk: SDK, config, ...this.traits() };
    this.write(`${encode({ pid: process.pid, batch })}\nend\n`);
    this.started = true;
    this.#concurrency = offer.concurrency;
  }

  /** @param {object} message Sent at once, ahead of anything buffered. */
  send(message) {
    this.write(frame(message));
  }

  /** Writes what is buffered, in one go. */
  flush() {
    const text = this.started ? this.metrics.take() + this.outbox.take() : "";
    if (text !== "") this.write(text);
  }

  /** Flushes once the code that is running now, and any that is ready to, has had its turn. */
  flushSoon() {
    if (this.#flushScheduled) return;
    this.#flushScheduled = true;
    setImmediate(() => {
      this.#flushScheduled = false;
      this.flush();
    });
  }
}

exports.Runner = Runner;
exports.describe = describe;
exports.isThenable = isThenable;
