"use strict";

const { ATTACH, Component, RUNNER, runnerOf } = require("./component.js");
const { SpoutRunner } = require("./spout-runner.js");

class Spout extends Component {
  /** @type {SpoutRunner | null} */
  [RUNNER] = null;

  /** @returns {unknown} */
  nextTuple() {
    return undefined;
  }

  /**
   * @param {any} _id
   * @returns {unknown}
   */
  ack(_id) {
    return undefined;
  }

  /**
   * @param {any} _id
   * @returns {unknown}
   */
  fail(_id) {
    return undefined;
  }

  /** @returns {unknown} */
  position() {
    return undefined;
  }

  /**
   * @param {any} _position
   * @returns {unknown}
   */
  seek(_position) {
    return undefined;
  }

  /** @returns {unknown} */
  activate() {
    return undefined;
  }

  /** @returns {unknown} */
  deactivate() {
    return undefined;
  }

  /**
   * @param {readonly unknown[]} values
   * @param {import("../types/index.js").SpoutEmitOptions} [options]
   * @returns {any}
   */
  emit(values, options = {}) {
    return runnerOf(this).emit(values, options);
  }

  done() {
    runnerOf(this).ended = true;
  }

  /** @param {(text: string) => void} write */
  [ATTACH](write) {
    return (this[RUNNER] = new SpoutRunner(this, Spout.prototype, write));
  }
}

exports.Spout = Spout;
