"use strict";

/** @typedef {import("./outbox.js").Span} Span */

/**
 * One run of a bolt's handler. It holds that run's emits until they are committed to the outbox, so
 * that a failure drops them and no others.
 */
class Scope {
  /** @type {Span[] | null} Made at the first emit, since many runs have none. */
  spans = null;
  /** The length of the text in spans. */
  size = 0;
  /** Whether the handler has yet to return. */
  running = true;
  /** Whether the handler threw, or its input was failed or rejected. */
  failed = false;
  /** @type {Span["input"] | undefined} */
  #anchoring;

  /**
   * @param {number} call
   * @param {number} first The id of the handler's first input.
   * @param {number} count How many inputs it has: one, a batch, or none for a tick or finish.
   */
  constructor(call, first, count) {
    this.call = call;
    this.first = first;
    this.count = count;
  }

  /** @param {number} id */
  has(id) {
    return id >= this.first && id < this.first + this.count;
  }

  ids() {
    return Array.from({ length: this.count }, (_, i) => this.first + i);
  }

  /** Returns the anchoring to all of the inputs, which is worked out once since a batch may have thousands. */
  anchoring() {
    return this.count === 1 ? this.first : (this.#anchoring ??= anchoringOf(this.ids()));
  }

  /**
   * @param {string} tuple
   * @param {string} route
   * @param {Span["input"]} input
   * @param {Span["onTasks"]} onTasks
   */
  add(tuple, route, input, onTasks) {
    const last = this.spans === null ? null : this.spans[this.spans.length - 1];
    if (last !== null && last.route === route && last.input === input && onTasks === null) {
      last.tuples += "," + tuple;
      last.count++;
    } else {
      const span = { route, input, tuples: tuple, count: 1, ids: "", onTasks };
      if (this.spans === null) this.spans = [span];
      else this.spans.push(span);
    }
    this.size += tuple.length;
  }

  /** @param {import("./outbox.js").Outbox} outbox */
  commit(outbox) {
    if (this.spans === null) return;
    for (const span of this.spans) outbox.add(span);
    this.drop();
  }

  drop() {
    this.spans = null;
    this.size = 0;
  }
}

/** @param {number[]} ids */
function anchoringOf(ids) {
  return ids.length === 1 ? ids[0] : `,"anchors":[${ids}]`;
}

exports.Scope = Scope;
exports.anchoringOf = anchoringOf;
