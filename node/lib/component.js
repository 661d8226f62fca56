"use strict";

const { format } = require("node:util");
const { describe } = require("./runner.js");
const { serve, write } = require("./stdio.js");

const LEVELS = ["trace", "debug", "info", "warn", "error"];

// Symbols keep the SDK's own members clear of a subclass's names.
const RUNNER = Symbol("runner");
const ATTACH = Symbol("attach");

/** @typedef {import("./runner.js").Runner} Runner */
/** @typedef {import("./context.js").Context} Context */

/** The base of Bolt and Spout. types/index.d.ts documents the public members of all three. */
class Component {
  /** @type {Record<string, unknown>} */
  static config = {};

  /** @type {Record<string, any>} */
  conf = {};
  /** Set before initialize. */
  context = /** @type {Context} */ (/** @type {unknown} */ (undefined));
  /** @type {Runner | null} */
  [RUNNER] = null;

  get metrics() {
    return runnerOf(this).metrics;
  }

  /**
   * @param {Record<string, any>} _conf
   * @param {Context} _context
   * @returns {unknown}
   */
  initialize(_conf, _context) {
    return undefined;
  }

  /** @returns {unknown} */
  close() {
    return undefined;
  }

  /**
   * @param {unknown} message
   * @param {import("../types/index.js").Level} level
   */
  log(message, level = "info") {
    if (!LEVELS.includes(level)) throw new RangeError(`level must be one of ${LEVELS.join(", ")}, not ${level}`);
    const msg = typeof message === "string" ? message : format(message);
    runnerOf(this).send({ command: "log", msg, level: LEVELS.indexOf(level) });
  }

  /** @param {unknown} error */
  reportError(error) {
    runnerOf(this).send({ command: "error", msg: describe(error) });
  }

  run() {
    serve(this[ATTACH](write));
  }

  /**
   * Makes and keeps the runner that serves this component.
   * @param {(text: string) => void} _write
   * @returns {Runner}
   */
  [ATTACH](_write) {
    throw new TypeError("a component must extend Bolt or Spout");
  }
}

/**
 * @template {Component} C
 * @param {C} component
 */
function runnerOf(component) {
  const runner = component[RUNNER];
  if (runner !== null) return /** @type {NonNullable<C[typeof RUNNER]>} */ (runner);
  throw new Error(`${component.constructor.name} is not running: call run(), or test it with rainband/testing`);
}

exports.ATTACH = ATTACH;
exports.Component = Component;
exports.LEVELS = LEVELS;
exports.RUNNER = RUNNER;
exports.runnerOf = runnerOf;
