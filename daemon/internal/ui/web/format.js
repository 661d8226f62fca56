/** @import { Figures } from "./types.js" */

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} n */
export const count = (n) => n.toLocaleString("en");

/** @param {number} n */
export const brief = (n) => compact.format(n < 1 ? Math.round(n * 100) / 100 : n).replace("K", "k");

/** @param {number} n */
export const rate = (n) => `${brief(n)}/s`;

/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;

/**
 * @param {number} n
 * @param {[number, string][]} units largest first
 */
function inUnits(n, units) {
  const [size, name] = units.find(([least]) => n >= least) ?? units[units.length - 1];
  return n > 0 ? `${Number((n / size).toPrecision(n / size < 10 ? 2 : 3))} ${name}` : "–";
}

/** @param {number} seconds */
export const span = (seconds) => inUnits(seconds, [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]]);

/** @param {number} n */
export const bytes = (n) => inUnits(n, [[1e9, "GB"], [1e6, "MB"], [1e3, "kB"], [1, "B"]]);

/** @param {string} time */
export const age = (time) => span((Date.now() - Date.parse(time)) / 1000);

/** @param {string} time */
export function clock(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return today ? date.toLocaleTimeString("en-GB") : date.toLocaleString("sv-SE");
}

/** @type {(n: number, noun: string) => string} */
export const some = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(text: string, most: number) => string} */
export const shorten = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);

/** @type {<T>(items: T[], value: (item: T) => number) => number} */
export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/** What a spout emits, or a bolt processes, in a second. @type {(role: string, f: Figures) => number} */
export const pace = (role, f) => (role === "spout" ? f.rate.emitted : f.rate.executed);

/** @type {(role: string, f: Figures) => number} */
export const latency = (role, f) => (role === "spout" ? f.complete : f.execute).mean;

/** @type {(role: string, f: Figures) => number} */
export const waiting = (role, f) => (role === "spout" ? f.pending : f.queued);
