"use strict";

const { regroup } = require("./lanes.js");

/**
 * Consecutive tuples that go the same way.
 * @typedef {object} Span
 * @property {string} route The message's keys for stream and task, each after a comma.
 * @property {number | string} input The one tuple that they are anchored to, or else the key for their anchors, or "".
 * @property {string} tuples Their JSON text, joined by commas.
 * @property {number} count
 * @property {string} ids A spout's ids, likewise, or "".
 * @property {((tasks: number[]) => void) | null} onTasks Set for a single tuple whose receivers are wanted.
 */

/** The most inputs without emits that one message's counts pass over. */
const MAX_GAP = 64;

/** @param {object} message */
function frame(message) {
  return `${JSON.stringify(message)}\nend\n`;
}

/**
 * Returns the keys of an emit message that say where it goes.
 * @param {{ stream?: string, task?: number }} options
 */
function routeOf({ stream, task }) {
  if (stream != null && typeof stream !== "string") throw new TypeError("stream must be a string");
  if (task != null && !(Number.isSafeInteger(task) && task > 0)) throw new TypeError(`${task} is not a task id`);
  return (stream == null ? "" : `,"stream":${JSON.stringify(stream)}`) + (task == null ? "" : `,"task":${task}`);
}

/**
 * Refuses options that a typing mistake would otherwise turn into an untracked or misrouted tuple.
 * @param {object} options
 * @param {readonly string[]} known
 */
function checkOptions(options, known) {
  if (typeof options !== "object" || options === null) {
    throw new TypeError(`emit takes an array of values, then an object with any of: ${known.join(", ")}`);
  }
  for (const key in options) {
    if (!known.includes(key)) throw new TypeError(`emit has no option "${key}"; it has: ${known.join(", ")}`);
  }
}

/** Emits, and the messages that must follow them, on their way to the worker. */
class Outbox {
  /** @type {Span[]} */
  #spans = [];
  #after = "";
  /** @type {number[]} Acks since the last other message, which share one. */
  #acks = [];
  /**
   * For each message that asked for task ids and has no answer yet, who wants each tuple's.
   * @type {((tasks: number[]) => void)[][]}
   */
  #asked = [];
  /** The length of what is buffered. */
  size = 0;
  /** @type {import("./lanes.js").Targets | undefined} If set, emits are regrouped where no receiver can tell. */
  targets;

  /** @param {Span} span */
  add(span) {
    this.#spans.push(span);
    this.size += span.tuples.length + span.ids.length;
  }

  /** @param {string} message Framed text, to be sent after the emits. */
  follow(message) {
    this.#frameAcks();
    this.#after += message;
    this.size += message.length;
  }

  /** @param {number[]} ids */
  ack(ids) {
    for (const id of ids) this.#acks.push(id);
    this.size += 8 * ids.length;
  }

  #frameAcks() {
    if (this.#acks.length > 0) this.#after += frame({ command: "ack", ids: this.#acks.splice(0) });
  }

  /** Returns the buffered messages, and forgets them. */
  take() {
    this.#frameAcks();
    const spans = this.targets ? regroup(this.#spans, this.targets) : this.#spans;
    let text = "";
    for (let start = 0, end = 1; start < spans.length; start = end++) {
      while (end < spans.length && canFollow(spans[end - 1], spans[end])) end++;
      text += this.#frameEmit(spans.slice(start, end));
    }
    text += this.#after;
    [this.#spans, this.#after, this.size] = [[], "", 0];
    return text;
  }

  /** @param {number[][]} tasks The worker's answer to the oldest message that asked. */
  answer(tasks) {
    this.#asked.shift()?.forEach((onTasks, i) => onTasks(tasks[i]));
  }

  /** @param {Span[]} spans */
  #frameEmit(spans) {
    const [{ route, input, ids, onTasks }] = spans;
    let keys = route + (typeof input === "string" ? input : `,"first":${input},"counts":[${countsOf(spans)}]`);
    if (ids !== "") keys += `,"ids":[${spans.map((span) => span.ids)}]`;
    if (onTasks !== null) {
      keys += ',"need_task_ids":true';
      this.#asked.push(spans.flatMap((span) => span.onTasks ?? []));
    }
    return `{"command":"emit"${keys},"tuples":[${spans.map((span) => span.tuples)}]}\nend\n`;
  }
}

/**
 * @param {Span} previous
 * @param {Span} next
 */
function canFollow(previous, next) {
  if (previous.route !== next.route || (previous.onTasks === null) !== (next.onTasks === null)) return false;
  if (typeof previous.input === "string" || typeof next.input === "string") return previous.input === next.input;
  return next.input >= previous.input && next.input - previous.input <= MAX_GAP;
}

/** @param {Span[]} anchored Each to one tuple. */
function countsOf(anchored) {
  const spans = /** @type {(Span & { input: number })[]} */ (anchored);
  const first = spans[0].input;
  const counts = new Array(spans[spans.length - 1].input - first + 1).fill(0);
  for (const span of spans) counts[span.input - first] += span.count;
  return counts;
}

exports.Outbox = Outbox;
exports.checkOptions = checkOptions;
exports.frame = frame;
exports.routeOf = routeOf;
