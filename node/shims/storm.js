"use strict";
// The API of Apache Storm's storm.js, on Rainband's SDK, so that existing components get batches.
//
// Components inherit from these with `BasicBolt.call(this)`, which a class would refuse. So they are
// constructor functions, and each drives an SDK component of its own.

const rainband = require("rainband");

/** @typedef {(error?: unknown) => void} Done */
/** @typedef {(tasks?: number[]) => void} OnTaskIds */
/**
 * @typedef {object} Details
 * @property {unknown[]} tuple
 * @property {string} [stream]
 * @property {number} [task]
 * @property {unknown} [id]
 * @property {string | string[]} [anchorTupleId]
 */

const TICK_ID = "tick";

/** @type {WeakMap<object, rainband.Bolt | rainband.Spout>} */
const engines = new WeakMap();

/**
 * @template {rainband.Bolt | rainband.Spout} [Engine=rainband.Bolt]
 * @param {object} component
 */
function engineOf(component) {
  const engine = engines.get(component);
  if (engine === undefined) throw new Error("the component is not running: call run() first");
  return /** @type {Engine} */ (engine);
}

/**
 * Calls a method that takes a `done` callback last. Returns a promise only if there is something to wait for.
 * @param {any} component
 * @param {string} method
 * @param {...unknown} args
 */
function callUntilDone(component, method, ...args) {
  let finished = false;
  let wake = () => {};
  const result = component[method](...args, () => {
    finished = true;
    wake();
  });
  if (finished || ignoresArgument(component[method], args.length)) return result;
  return new Promise((resolve, reject) => {
    wake = () => resolve(undefined);
    result?.catch?.(reject);
  });
}

/**
 * Reports whether a function's source shows that it cannot see the argument at this position.
 * @param {Function} func
 * @param {number} position
 */
function ignoresArgument(func, position) {
  if (func.length > position) return false;
  const source = String(func);
  return /^[\w$\s]*\([\w$\s,]*\)/.test(source) && !/\barguments\b|\[native code\]/.test(source);
}

/** @type {OnTaskIds[]} Callbacks that want no task ids. As in Storm, they run after emit has returned. */
let deferred = [];

/** @param {OnTaskIds} callback */
function defer(callback) {
  if (deferred.push(callback) > 1) return;
  setImmediate(() => {
    const due = deferred;
    deferred = [];
    for (const next of due) next();
  });
}

/**
 * Returns the methods that spouts and bolts share.
 * @param {(details: Details) => object} trackingOf Gives the SDK's options that anchor an emit, or give it an id.
 */
function commonMethods(trackingOf) {
  /** @param {rainband.Level} level */
  const logAt = (level) =>
    /**
     * @this {object}
     * @param {...unknown} parts
     */
    function (...parts) {
      const texts = parts.map((part) => (typeof part === "string" ? part : JSON.stringify(part, withoutBigInts)));
      engineOf(this).log(texts.join(" "), level);
    };
  return {
    log: logAt("info"),
    logTrace: logAt("trace"),
    logDebug: logAt("debug"),
    logInfo: logAt("info"),
    logWarn: logAt("warn"),
    logError: logAt("error"),

    /** @type {(conf: object, context: object, done: Done) => void} */
    initialize: (_conf, _context, done) => done(),

    /** The worker needs no sync from user code. */
    sync() {},

    /**
     * @param {Details} details
     * @param {OnTaskIds} [onTaskIds]
     */
    emit(details, onTaskIds) {
      if (details.task) throw new Error("emit takes no task: use emitDirect");
      const needTaskIds = onTaskIds != null && !ignoresArgument(onTaskIds, 0);
      const options = { stream: details.stream, needTaskIds, ...trackingOf(details) };
      const tasks = /** @type {Promise<number[]> | void} */ (engineOf(this).emit(details.tuple, options));
      if (tasks) void tasks.then(onTaskIds);
      else if (onTaskIds) defer(onTaskIds);
    },

    /** @param {Details} details */
    emitDirect(details) {
      if (!details.task) throw new Error("emitDirect needs a task");
      engineOf(this).emit(details.tuple, { stream: details.stream, task: details.task, ...trackingOf(details) });
    },
  };
}

/** @type {(key: string, value: unknown) => unknown} */
const withoutBigInts = (_key, value) => (typeof value === "bigint" ? String(value) : value);

class Tuple {
  /**
   * @param {string} id
   * @param {string} component
   * @param {string} stream
   * @param {number} task
   * @param {any[]} values
   */
  constructor(id, component, stream, task, values) {
    this.id = id;
    this.component = component;
    this.stream = stream;
    this.task = task;
    this.values = values;
  }

  isTickTuple() {
    return this.task === -1 && this.stream === "__tick";
  }

  /** The batched gear has no heartbeats. */
  isHeartbeatTuple() {
    return false;
  }
}

/**
 * Returns the SDK's inputs for Storm's tuple ids. A tick is not tracked.
 * @param {string | string[] | undefined} ids
 */
function inputsOf(ids) {
  return (Array.isArray(ids) ? ids : [ids]).filter((id) => id && id !== TICK_ID).map((id) => ({ id: Number(id) }));
}

function BasicBolt() {}

Object.assign(BasicBolt.prototype, {
  ...commonMethods((details) => ({ anchors: inputsOf(details.anchorTupleId) })),

  /** @param {Tuple} tup */
  ack(tup) {
    engineOf(this).ack(inputsOf(tup.id));
  },

  /**
   * @param {Tuple} tup
   * @param {unknown} [error]
   */
  fail(tup, error) {
    engineOf(this).fail(inputsOf(tup.id), error);
  },

  run() {
    start(this, new BoltEngine(this));
  },
});

class BoltEngine extends rainband.Bolt {
  static autoAck = false;

  /** @param {any} bolt */
  constructor(bolt) {
    super();
    this.bolt = bolt;
  }

  /** @param {rainband.Tuple} tup */
  process({ id, component, stream, task, values }) {
    this.#hand(new Tuple(String(id), component, stream, task, values));
  }

  processTick() {
    this.#hand(new Tuple(TICK_ID, "__system", "__tick", -1, [this.conf["topology.tick.tuple.freq.secs"]]));
  }

  /**
   * As in Storm, the next tuple does not wait for this one's `done`.
   * @param {Tuple} tup
   */
  #hand(tup) {
    /** @type {Done} */
    const done = (error) => (error ? this.bolt.fail(tup, error) : this.bolt.ack(tup));
    this.bolt.process(tup, done)?.catch?.(done);
  }
}

function Spout() {}

/** @type {(id: unknown, done?: Done) => void} */
const ignoreResult = (_id, done) => done?.();

Object.assign(Spout.prototype, {
  ...commonMethods((details) => ({ id: details.id })),
  ack: ignoreResult,
  fail: ignoreResult,
  activate: (/** @type {Done=} */ done) => done?.(),
  deactivate: (/** @type {Done=} */ done) => done?.(),

  run() {
    const engine = new rainband.Spout();
    for (const method of /** @type {const} */ (["nextTuple", "activate", "deactivate", "ack", "fail"])) {
      // The worker replays for a spout that has no fail of its own.
      const own = Reflect.get(this, method);
      if (own && own !== ignoreResult) engine[method] = callUntilDone.bind(null, this, method);
    }
    start(this, engine);
  },
});

/**
 * @param {object} component
 * @param {rainband.Bolt | rainband.Spout} engine
 */
function start(component, engine) {
  engines.set(component, engine);
  engine.initialize = (conf, context) => callUntilDone(component, "initialize", conf, context.raw);
  engine.run();
}

exports.BasicBolt = BasicBolt;
exports.Spout = Spout;
exports.Tuple = Tuple;
