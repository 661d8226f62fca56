"use strict";
// A message carries one route, so a bolt that takes turns between streams or tasks would write one for each tuple.
// Routes that may reach the same task share a lane, and only the order within a lane has to be kept.

/** @typedef {Record<string, Record<string, { type: string }>>} Targets The subscribers of each stream, with their groupings. */
/** @typedef {import("./outbox.js").Span} Span */

/**
 * Returns the spans, lane after lane.
 * @param {Span[]} spans
 * @param {Targets} targets
 */
function regroup(spans, targets) {
  if (spans.every((span) => span.route === spans[0].route)) return spans;
  /** @type {Map<unknown, Span[]>[]} */
  const [byLane, byRoute] = [new Map(), new Map()];
  for (const span of spans) {
    let list = byRoute.get(span.route);
    if (list === undefined) {
      const lane = laneOf(JSON.parse(`{${span.route.slice(1)}}`), targets);
      list = byLane.get(lane) ?? [];
      byLane.set(lane, list);
      byRoute.set(span.route, list);
    }
    list.push(span);
  }
  return /** @type {Span[]} */ ([]).concat(...byLane.values());
}

/**
 * Returns a task or a stream that has its lane to itself, or null for the lane of all other routes.
 * @param {{ stream?: string, task?: number }} route
 * @param {Targets} targets
 */
function laneOf({ stream, task }, targets) {
  const name = stream || "default";
  const own = Object.entries(targets[name] ?? {});
  const others = Object.keys(targets).filter((other) => other !== name);
  if (own.some(([bolt]) => others.some((other) => Object.hasOwn(targets[other], bolt)))) return null;
  return task !== undefined && own.every(([, grouping]) => grouping.type === "DIRECT") ? task : name;
}

exports.regroup = regroup;
