"use strict";

const { RawJSON, encodeMember } = require("./encode.js");

/**
 * What the tuples of one batch have in common.
 * @typedef {{ component: string, stream: string, task: number, fields: readonly string[] }} Source
 */

class Tuple {
  #source;

  /**
   * @param {number} id
   * @param {any[]} values
   * @param {Source} source
   */
  constructor(id, values, source) {
    this.id = id;
    this.values = values;
    this.#source = source;
  }

  get component() {
    return this.#source.component;
  }

  get stream() {
    return this.#source.stream;
  }

  get task() {
    return this.#source.task;
  }

  get fields() {
    return this.#source.fields;
  }

  /** @param {string | number} field */
  get(field) {
    return this.values[this.#indexOf(field)];
  }

  /** @param {string | number} field */
  raw(field) {
    return new RawJSON(encodeMember(this.values, this.#indexOf(field)));
  }

  /** @param {string | number} field */
  #indexOf(field) {
    const index = typeof field === "number" ? field : this.fields.indexOf(field);
    if (index in this.values) return index;
    throw new RangeError(
      `no field ${JSON.stringify(field)}: tuples from ${this.component} have ${JSON.stringify(this.fields)}`,
    );
  }
}

exports.Tuple = Tuple;
