"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const { wrap } = require("./decode.js");
const { encodeTuple } = require("./encode.js");
const { checkOptions, frame, routeOf } = require("./outbox.js");
const { Runner, describe, isThenable } = require("./runner.js");
const { Scope, anchoringOf } = require("./scope.js");
const { Tuple } = require("./tuple.js");

/** @typedef {import("./bolt.js").Bolt} Bolt */
/** @typedef {import("./runner.js").Call} Call */
/** @typedef {import("../types/index.js").Inputs} Inputs */

const EMIT_OPTIONS = ["stream", "task", "anchors", "needTaskIds"];

class BoltRunner extends Runner {
  /** @type {AsyncLocalStorage<Scope>} Follows each handler across its awaits and callbacks. */
  #scopes = new AsyncLocalStorage();
  /** @type {Set<Scope>} The handlers that have returned a promise which is still pending. */
  #waiting = new Set();
  /** @type {Set<number>} Inputs that user code has settled while their call is open. */
  #settled = new Set();
  #warnedOfLateEmit = false;
  #bolt;
  #base;
  #autoAck;
  #autoAnchor;
  #state;
  #copy;

  /**
   * @param {Bolt} bolt
   * @param {Bolt} base Has the methods that the bolt has not overridden.
   * @param {(text: string) => void} write
   * @param {import("./state.js").State} state
   * @param {import("./state.js").StateCopy} copy
   */
  constructor(bolt, base, write, state, copy) {
    super(bolt, "bolt", write);
    const { autoAck, autoAnchor } = /** @type {typeof import("./bolt.js").Bolt} */ (bolt.constructor);
    this.#bolt = bolt;
    this.#base = base;
    this.#autoAck = autoAck;
    this.#autoAnchor = autoAnchor;
    this.#state = state;
    this.#copy = copy;
  }

  initialize() {
    this.#copy.given = Boolean(this.offer.state);
    this.#copy.maxBytes = this.maxBytes - 256; // less the key and the message around a value
    this.outbox.targets = this.context?.raw["stream->target->grouping"];
    return super.initialize();
  }

  #checkState() {
    if (this.#copy.given && this.#bolt.state !== this.#state) {
      throw new TypeError(`${this.#bolt.constructor.name} replaces this.state, so nothing would be saved`);
    }
  }

  /** @param {"process" | "processBatch" | "processWindow" | "processExpired" | "finish"} method */
  #defines(method) {
    return this.#bolt[method] !== this.#base[method];
  }

  traits() {
    const { name } = this.#bolt.constructor;
    const [window, expired] = [this.#defines("processWindow"), this.#defines("processExpired")];
    if (this.offer.window && !window) throw new TypeError(`${name} has a window: define processWindow`);
    if (!this.offer.window && !this.#defines("process") && !this.#defines("processBatch")) {
      throw new TypeError(`${name} must define process or processBatch, or have a window in the topology`);
    }
    this.#checkState();
    const misplaced = ["autoAck", "autoAnchor"].find((option) => option in this.#bolt);
    if (misplaced) throw new TypeError(`${name} must declare ${misplaced} as static`);
    const finish = this.#defines("finish");
    return { concurrent: true, flat: true, finish, manual_ack: !this.#autoAck, state: true, expired, window };
  }

  /** @param {Call} call */
  async answer(call) {
    if (call.command === "state" || call.command === "forget") return this.#copy.apply(call);
    let error;
    this.#copy.calling = true;
    if (call.command === "batch") {
      await this.#processBatch(call);
    } else if (call.command === "tick" || call.command === "finish") {
      const handler = call.command === "tick" ? this.#bolt.processTick : this.#bolt.finish;
      error = await this.#attempt(new Scope(call.call, 0, 0), handler);
    } else {
      return;
    }
    this.#checkState();
    if (this.#copy.given) this.outbox.follow(this.#copy.close());
    this.outbox.follow(frame({ command: "done", call: call.call, error }));
    this.flush();
  }

  /** @param {Call} call */
  async #processBatch({ call, kind, first, comp, stream, task, values, tuples = values }) {
    const source = this.#source(comp, stream, task);
    // A tuple that is made when its turn comes dies young, which costs the collector nothing.
    const tupleAt = (/** @type {number} */ i) => new Tuple(first + i, values ? wrap(values, i) : tuples[i], source);
    const bolt = this.#bolt;
    if (kind === "window") {
      await this.#processEach(call, tuples.length, tupleAt, (tup) => bolt.processWindow(this.#window(tup)));
    } else if (kind === "expired") {
      await this.#processEach(call, tuples.length, tupleAt, (tup) => bolt.processExpired(tup.get(0), tup.get(1)));
    } else if (this.#defines("processBatch")) {
      const batch = Array.from(tuples, (_, i) => tupleAt(i));
      await this.#attempt(new Scope(call, first, batch.length), bolt.processBatch, batch);
    } else {
      await this.#processEach(call, tuples.length, tupleAt, bolt.process);
    }
    for (let i = 0; i < tuples.length && this.#settled.size > 0; i++) this.#settled.delete(first + i);
  }

  /**
   * @param {string} component
   * @param {string} stream
   * @param {number} task
   */
  #source(component, stream, task) {
    return { component, stream, task, fields: this.context?.sources[component]?.[stream] ?? [] };
  }

  /** @param {Tuple} whole */
  #window({ id, values: [key, start, end, runs] }) {
    const tuples = [];
    for (const [component, stream, task, rows] of runs) {
      const source = this.#source(component, stream, task);
      for (const values of rows) tuples.push(new Tuple(id, values, source));
    }
    return { id, key, start, end, tuples };
  }

  /**
   * @param {number} call
   * @param {number} size
   * @param {(index: number) => Tuple} tupleAt
   * @param {(tup: Tuple) => unknown} handler
   */
  async #processEach(call, size, tupleAt, handler) {
    let reported = Date.now(); // the cheapest clock; if it jumps, one report comes early
    for (let count = 0; count < size; count++) {
      if (count > 0 && Math.abs(Date.now() - reported) >= this.progressMs) {
        this.outbox.follow(frame({ command: "progress", call, count }));
        this.flush();
        reported = Date.now();
      }
      const tup = tupleAt(count);
      const outcome = this.#attempt(new Scope(call, tup.id, 1), handler, tup);
      if (typeof outcome === "object") await outcome; // a handler that is not async costs no promise
    }
  }

  /**
   * Runs a handler, and gives the description of its error if it fails.
   * @param {Scope} scope
   * @param {(input: any) => unknown} handler
   * @param {unknown} [input]
   * @returns {string | undefined | Promise<string | undefined>}
   */
  #attempt(scope, handler, input) {
    try {
      const result = this.#scopes.run(scope, invoke, handler, this.#bolt, input);
      if (result === undefined || !isThenable(refuseGenerator(result))) return this.#conclude(scope);
      this.#waiting.add(scope);
      return Promise.resolve(result)
        .then(() => undefined, describe)
        .then((error) => {
          this.#waiting.delete(scope);
          return this.#conclude(scope, error);
        });
    } catch (error) {
      return this.#conclude(scope, describe(error));
    }
  }

  /**
   * @param {Scope} scope
   * @param {string} [error]
   */
  #conclude(scope, error) {
    scope.running = false;
    if (error !== undefined) {
      scope.failed = true;
      const ids = scope.ids().filter((id) => !this.#settled.has(id));
      if (ids.length > 0) this.outbox.follow(frame({ command: "fail", ids, error }));
      else if (scope.count > 0) this.send({ command: "error", msg: error });
    }
    if (!scope.failed) this.#commit(scope);
    return error;
  }

  /** @param {Scope} scope */
  #commit(scope) {
    scope.commit(this.outbox);
    if (this.outbox.size >= this.bufferChars) this.flush();
  }

  /**
   * @param {readonly unknown[]} values
   * @param {import("../types/index.js").BoltEmitOptions} [options]
   */
  emit(values, options) {
    const tuple = encodeTuple(values);
    const scope = this.#scopes.getStore();
    if (options === undefined && scope?.running && scope.count === 1 && this.#autoAnchor) {
      scope.add(tuple, "", scope.first, null);
      if (scope.size >= this.bufferChars && !scope.failed) this.#commit(scope);
      return undefined;
    }
    checkOptions((options ??= {}), EMIT_OPTIONS);
    const input = options.anchors === undefined ? this.#defaultAnchoring(scope) : anchoringOf(idsOf(options.anchors));
    const route = routeOf(options);
    // With manual acks, other tuples may count on this emit whatever becomes of the running handler.
    const independent = !scope?.running || (!this.#autoAck && options.anchors !== undefined);
    if (scope?.failed && options.anchors === undefined) return options.needTaskIds ? Promise.resolve([]) : undefined;

    const holder = scope?.running && !scope.failed ? scope : new Scope(0, 0, 0);
    let tasks;
    if (options.needTaskIds) tasks = new Promise((resolve) => holder.add(tuple, route, input, resolve));
    else holder.add(tuple, route, input, null);
    if (independent || tasks || holder !== scope) {
      this.#commit(holder);
      this.flushSoon();
    } else if (holder.size >= this.bufferChars) {
      this.#commit(holder);
    }
    return tasks;
  }

  /**
   * Returns the anchoring of an emit that names no anchors, or "" if it is a new record.
   * @param {Scope | undefined} scope
   */
  #defaultAnchoring(scope) {
    if (scope === undefined || scope.count === 0) return "";
    if (!this.#autoAnchor) return anchoringOf([]);
    if (scope.running || !this.#autoAck) return scope.anchoring();
    if (!this.#warnedOfLateEmit && !scope.failed) {
      this.#warnedOfLateEmit = true;
      this.#bolt.reportError(new Error("an emit came after its input was acked: is an await missing?"));
    }
    return "";
  }

  /** @param {Inputs} tups */
  ack(tups) {
    const ids = idsOf(tups);
    if (this.#autoAck) return;
    // An ack must follow the emits that are anchored to its tuples.
    for (const scope of this.#settle(ids)) if (!scope.failed) scope.commit(this.outbox);
    this.outbox.ack(ids);
  }

  /**
   * @param {"fail" | "reject"} command
   * @param {Inputs} tups
   * @param {string} error
   */
  refuse(command, tups, error) {
    const ids = idsOf(tups);
    for (const scope of this.#settle(ids)) scope.failed ||= scope.count === 1;
    if (ids.length > 0) this.outbox.follow(frame({ command, ids, error }));
  }

  /**
   * Notes that inputs are being settled, and returns the running handlers that were given any of them.
   * @param {number[]} ids
   */
  #settle(ids) {
    const current = this.#scopes.getStore();
    const running = this.#waiting.size > 0 ? [...this.#waiting] : [];
    if (current?.running) running.push(current);
    this.flushSoon();
    return running.filter((scope) => {
      const own = ids.filter((id) => scope.has(id));
      for (const id of own) this.#settled.add(id);
      return own.length > 0;
    });
  }

  /**
   * @param {Inputs | undefined} tups
   * @param {number | undefined} secs
   */
  extend(tups, secs) {
    const scope = this.#scopes.getStore();
    if (tups !== undefined) this.send({ command: "extend", ids: idsOf(tups), secs });
    else if (scope === undefined) throw new TypeError("outside a handler, extend needs the tuples to extend");
    else if (scope.count > 0) this.send({ command: "extend", ids: scope.ids(), secs });
    else if (scope.running) this.send({ command: "progress", call: scope.call, count: 0 });
  }
}

/** @type {(handler: (input: any) => unknown, bolt: Bolt, input: unknown) => unknown} Saves a closure for each tuple. */
const invoke = (handler, bolt, input) => handler.call(bolt, input);

/** @param {Inputs} tups */
function idsOf(tups) {
  if (Array.isArray(tups)) return tups.map(idOf);
  return typeof tups === "object" && tups !== null && Symbol.iterator in tups ? Array.from(tups, idOf) : [idOf(tups)];
}

/** @param {{ id: number }} tup */
function idOf(tup) {
  if (!Number.isSafeInteger(tup?.id)) throw new TypeError("expected an input tuple, or a list of them");
  return tup.id;
}

/**
 * A generator's body would never run, and its input would be acked all the same.
 * @param {any} result
 */
function refuseGenerator(result) {
  if (result?.[Symbol.toStringTag]?.endsWith("Generator")) throw new TypeError("a handler must call emit, not yield");
  return result;
}

exports.BoltRunner = BoltRunner;
