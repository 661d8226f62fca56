"use strict";

const { BoltRunner } = require("./bolt-runner.js");
const { ATTACH, Component, RUNNER, runnerOf } = require("./component.js");
const { describe } = require("./runner.js");
const { State, StateCopy } = require("./state.js");

/** @typedef {import("./tuple.js").Tuple} Tuple */
/** @typedef {import("../types/index.js").Inputs} Inputs */

class Bolt extends Component {
  static autoAck = true;
  static autoAnchor = true;

  /** @type {BoltRunner | null} */
  [RUNNER] = null;
  #copy = new StateCopy();
  #state = new State(this.#copy);
  /** @type {import("../types/index.js").State} */
  state = this.#state;

  /**
   * @param {Tuple} _tup
   * @returns {unknown}
   */
  process(_tup) {
    return undefined;
  }

  /**
   * @param {Tuple[]} _tups
   * @returns {unknown}
   */
  processBatch(_tups) {
    return undefined;
  }

  /**
   * @param {import("../types/index.js").Window} _window
   * @returns {unknown}
   */
  processWindow(_window) {
    return undefined;
  }

  /**
   * @param {any} _key
   * @param {any} _value
   * @returns {unknown}
   */
  processExpired(_key, _value) {
    return undefined;
  }

  /** @returns {unknown} */
  processTick() {
    return undefined;
  }

  /** @returns {unknown} */
  finish() {
    return undefined;
  }

  /**
   * @param {readonly unknown[]} values
   * @param {import("../types/index.js").BoltEmitOptions} [options]
   * @returns {any}
   */
  emit(values, options) {
    return runnerOf(this).emit(values, options);
  }

  /** @param {Inputs} tups */
  ack(tups) {
    runnerOf(this).ack(tups);
  }

  /**
   * @param {Inputs} tups
   * @param {unknown} why
   */
  fail(tups, why = "failed by the bolt") {
    runnerOf(this).refuse("fail", tups, describe(why));
  }

  /**
   * @param {Inputs} tups
   * @param {unknown} why
   */
  reject(tups, why = "rejected by the bolt") {
    runnerOf(this).refuse("reject", tups, describe(why));
  }

  /**
   * @param {Inputs} [tups]
   * @param {number} [secs]
   */
  extend(tups, secs) {
    if (secs !== undefined && !(Number.isFinite(secs) && secs > 0)) {
      throw new RangeError(`secs must be a positive number, not ${secs}`);
    }
    runnerOf(this).extend(tups, secs);
  }

  /** @param {(text: string) => void} write */
  [ATTACH](write) {
    return (this[RUNNER] = new BoltRunner(this, Bolt.prototype, write, this.#state, this.#copy));
  }
}

exports.Bolt = Bolt;
