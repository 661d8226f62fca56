// The details of one component or edge, beside a live sample of its tuples.

/** @import { Choice } from "./graph.js" */
/** @import { Component, Edge, Scope, Tapped, Topology } from "./types.js" */
import { explain, latestOnly, stream, withQuery } from "./api.js";
import { h, patch } from "./dom.js";
import { brief, bytes, clock, count, latency, pace, percent, rate, span, waiting } from "./format.js";
import { button, empty, table } from "./widgets.js";

const TUPLES_KEPT = 50;
const TUPLES_A_SECOND = 5;

/** @type {(scope: Scope, choice: Choice, close: () => void) => {view: HTMLElement, draw: (top: Topology) => void}} */
export function inspector(scope, choice, close) {
  const details = h("div");
  const title = choice.to ? `${choice.component} → ${choice.to}` : choice.component;
  const links = choice.to ? [] : [["charts", "Charts"], ["logs", "Logs"], ["errors", "Errors"]].map(([tab, text]) =>
    h("a", { href: withQuery(`#/${encodeURIComponent(scope.topology().name)}/${tab}`, { component: choice.component }) }, text));
  const view = h("section", { class: "card inspector", "aria-label": title },
    h("header", {}, h("h2", {}, title), links, button("Close", close)),
    h("div", { class: "pair" }, details, sample(scope, choice)));
  /** @param {Topology} top */
  const draw = (top) => {
    const component = top.components.find((c) => c.id === choice.component);
    const edge = top.edges?.find((e) => e.from === choice.component && e.to === choice.to && e.stream === choice.stream);
    if (component) patch(details, edge ? edgeFacts(edge, component) : componentFacts(component));
  };
  return { view, draw };
}

/** @param {[string, string | false][]} pairs */
const facts = (pairs) => h("dl", { class: "pairs" }, pairs.flatMap(([name, value]) => (value ? [h("dt", {}, name), h("dd", {}, value)] : [])));

/** @type {(edge: Edge, from: Component) => HTMLElement} */
const edgeFacts = (edge, from) => facts([
  ["Stream", edge.stream],
  ["Fields", from.outputs?.[edge.stream]?.join(", ") ?? ""],
  ["Grouping", edge.fields ? `${edge.grouping} (${edge.fields.join(", ")})` : edge.grouping],
  ["Rate", rate(edge.rate)],
  ["Transferred", count(edge.transferred)],
]);

/** @param {Component} c */
function componentFacts(c) {
  const { p50, p99 } = c.role === "spout" ? c.complete : c.execute;
  /** @type {[string, string][]} */
  const own = Object.entries(c.metrics ?? {}).map(([name, value]) => [name, count(value)]);
  return [
    facts([
      ["Runs", c.command],
      ["Emits", Object.entries(c.outputs ?? {}).map(([name, fields]) => `${name} [${fields.join(", ")}]`).join("; ")],
      [c.role === "spout" ? "End to end" : "Each tuple", p99 > 0 && `${span(p50)} median, ${span(p99)} p99`],
      ["Time", `${percent(c.busy)} busy, ${percent(c.blocked)} held back by receivers`],
      ["Source lag", c.lag !== undefined && `${brief(c.lag)} ${c.lag_unit}`],
      ["State", c.state_bytes > 0 && bytes(c.state_bytes)],
      ["Last saved", c.checkpoint_age !== undefined && `${span(c.checkpoint_age)} ago`],
      ...own,
    ]),
    table(c.tasks, "", [
      ["Task", (t) => (t.port ? `${t.id} on ${t.host}:${t.port}` : t.id)],
      ["Rate", (t) => (t.running ? rate(pace(c.role, t)) : "down"), "number"],
      ["Busy", (t) => percent(t.busy), "number"],
      ["Latency", (t) => span(latency(c.role, t)), "number"],
      ["Waiting", (t) => count(waiting(c.role, t)), "number"],
      ["Restarts", (t) => t.total.restarts, "number"],
    ]),
  ];
}

/** @type {(scope: Scope, choice: Choice) => HTMLElement} */
function sample(scope, choice) {
  const list = h("div", { class: "tuples", tabindex: 0, role: "region", "aria-label": "Sampled tuples" }, empty("Waiting for a tuple…"));
  const note = h("span");
  const nextTap = latestOnly(scope.signal);
  /** @type {Tapped[]} */
  let tuples = [];
  let running = false;
  /** @param {Tapped[]} seen */
  const take = (seen) => {
    if (seen.length === 0) return;
    tuples = [...seen.reverse(), ...tuples].slice(0, TUPLES_KEPT);
    patch(list, tuples.map((t) => h("p", {}, h("time", {}, clock(t.time)), h("code", {}, t.text, t.cut && "…"))));
  };
  /** @type {(on: boolean, why?: string) => void} */
  const run = (on, why = "Paused") => {
    const signal = nextTap();
    running = on;
    patch(toggle, on ? "Pause" : "Resume");
    patch(note, on ? "Sampled tuples, newest first" : why);
    if (!on) return;
    stream(withQuery(`${scope.path}/tap`, { ...choice, rate: TUPLES_A_SECOND }), signal, take)
      .then(() => "The sample ended.", explain).then((reason) => signal.aborted || run(false, reason));
  };
  const toggle = button("", () => run(!running));
  run(true);
  return h("div", { class: "sample" }, h("header", {}, note, toggle), list);
}
