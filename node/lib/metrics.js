"use strict";

const { frame } = require("./outbox.js");

/** Collects values between writes, so that counting every tuple costs no message. */
class Metrics {
  /** @type {Record<"counter" | "gauge", Map<string, number>>} */
  #values = { counter: new Map(), gauge: new Map() };

  /** @param {string} name */
  count(name, amount = 1) {
    check(name, amount);
    this.#values.counter.set(name, (this.#values.counter.get(name) ?? 0) + amount);
  }

  /**
   * @param {string} name
   * @param {number} value
   */
  gauge(name, value) {
    check(name, value);
    this.#values.gauge.set(name, value);
  }

  /** Returns the messages for what was recorded, and forgets it. */
  take() {
    let text = "";
    for (const [kind, values] of Object.entries(this.#values)) {
      for (const [name, params] of values) text += frame({ command: "metrics", name, params, kind });
      if (values.size > 0) values.clear();
    }
    return text;
  }
}

/**
 * @param {string} name
 * @param {number} value
 */
function check(name, value) {
  if (typeof name !== "string") throw new TypeError("a metric's name must be a string");
  if (!Number.isFinite(value)) throw new TypeError(`the metric ${name} needs a finite number, not ${String(value)}`);
}

exports.Metrics = Metrics;
