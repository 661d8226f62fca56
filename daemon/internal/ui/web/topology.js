// A topology's page: its heading and diagnosis, above one tab.

/** @import { Overview, Scope, Topology } from "./types.js" */
import { actions } from "./actions.js";
import { Refusal, get, latestOnly, poll } from "./api.js";
import { chartsTab } from "./charts.js";
import { h, patch } from "./dom.js";
import { flowTab } from "./flow.js";
import { count, rate, some, span, sum } from "./format.js";
import { errorsTab, logsTab } from "./logs.js";
import { lettersTab, stateTab } from "./saved.js";
import { card, configTable, empty, statusBadge, tiles } from "./widgets.js";

/** @type {Record<string, [string, (scope: Scope) => HTMLElement]>} */
const TABS = {
  graph: ["Graph", flowTab],
  charts: ["Charts", chartsTab],
  errors: ["Errors", errorsTab],
  logs: ["Logs", logsTab],
  letters: ["Dead letters", lettersTab],
  state: ["State", stateTab],
  config: ["Configuration", configTab],
};

const FINDINGS_SHOWN = 3;

/** Fetched once, to tell a cluster from a run. @type {Overview | undefined} */
let overview;

/**
 * @param {HTMLElement} main
 * @param {AbortSignal} signal
 * @param {string} name
 * @param {string} tab
 * @param {URLSearchParams} params
 */
export function showTopology(main, signal, name, tab, params) {
  if (!Object.hasOwn(TABS, tab)) tab = "graph";
  // The heading outlasts a change of tab, and so does the focus in it.
  const kept = main.firstElementChild;
  const head = kept?.getAttribute("data-topology") === name ? kept : h("div", { class: "stack", "data-topology": name });
  const body = h("div");
  if (head === kept) main.lastElementChild?.replaceWith(body);
  else main.replaceChildren(head, body);
  document.title = `${name} · ${TABS[tab][0]} · Rainband`;

  const path = `topologies/${encodeURIComponent(name)}`;
  const nextTab = latestOnly(signal);
  /** @type {Topology} */
  let top;
  /** @type {((top: Topology) => void)[]} */
  let drawers = [];
  let shown = "";
  poll(signal, 1000, async () => {
    overview ??= await get("overview", signal);
    try {
      top = await get(path, signal);
    } catch (error) {
      if (overview?.local) shown = ""; // --watch is between runs, and the next has streams of its own
      if (!(error instanceof Refusal && error.status === 404)) throw error;
      nextTab();
      shown = "";
      patch(head, card(name, empty("No topology of this name is running. ", h("a", { href: "#/" }, "See what is."))));
      body.replaceChildren();
      return;
    }
    patch(head, heading(top, path, overview?.local ?? false), diagnosis(top), totals(top), tabs(name, tab));
    if (shown === shapeOf(top)) return drawers.forEach((draw) => draw(top));
    shown = shapeOf(top);
    drawers = [];
    /** @type {Scope["onUpdate"]} */
    const onUpdate = (draw) => { drawers.push(draw); draw(top); };
    body.replaceChildren(TABS[tab][1]({ path, signal: nextTab(), params, topology: () => top, onUpdate }));
  });
}

/** Differs whenever the graph does. @param {Topology} top */
const shapeOf = (top) => JSON.stringify([top.id, top.components.map((c) => c.id), top.edges?.map((e) => [e.from, e.to, e.stream])]);

/** @type {(top: Topology, path: string, local: boolean) => HTMLElement} */
function heading(top, path, local) {
  const facts = [top.guarantee, some(top.num_tasks, "task"), !local && some(top.num_workers, "worker"),
    top.uptime_secs > 0 && `up ${span(top.uptime_secs)}`];
  return h("div", { class: "heading" },
    !local && h("a", { href: "#/", class: "crumb" }, "Cluster"),
    h("h1", {}, top.name), statusBadge(top.status), h("span", { class: "facts" }, facts.filter(Boolean).join(" · ")),
    h("div", { class: "actions" }, actions(top, path, local)));
}

/** Sets what is between backquotes as code. @param {string} text */
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** @param {Topology} top */
function diagnosis({ diagnosis: { level, findings } }) {
  const lines = findings.map((f) => h("p", {}, h("strong", {}, f.text), " ", h("span", {}, withCode(f.advice ?? ""))));
  const more = lines.splice(FINDINGS_SHOWN);
  return h("section", { class: `diagnosis ${level}`, "aria-label": `Diagnosis: ${level}` }, lines,
    more.length > 0 && h("details", {}, h("summary", {}, `${more.length} more`), more));
}

/** @param {Topology} top */
function totals({ components }) {
  const spouts = components.filter((c) => c.role === "spout");
  const failing = sum(components, (c) => (c.role === "bolt" ? c.rate.failed : 0));
  const dead = sum(components, (c) => c.total.dead_lettered);
  const restarts = sum(components, (c) => c.total.restarts);
  return tiles([
    ["Input", rate(sum(spouts, (c) => c.rate.emitted))],
    ["End to end, p99", span(Math.max(0, ...spouts.map((c) => c.complete.p99)))],
    ["Queued", count(sum(components, (c) => c.queued))],
    ["Failing", rate(failing), failing ? "warning" : ""],
    ["Dead-lettered", count(dead), dead ? "trouble" : ""],
    ["Restarts", count(restarts), restarts ? "warning" : ""],
  ]);
}

/** @type {(name: string, current: string) => HTMLElement} */
const tabs = (name, current) => h("nav", { class: "tabs", "aria-label": "Views" }, Object.entries(TABS).map(([tab, [title]]) =>
  h("a", { href: `#/${encodeURIComponent(name)}/${tab}`, "aria-current": tab === current && "page" }, title)));

/** @param {Scope} scope */
function configTab({ path, signal }) {
  const view = h("section", { class: "card" });
  poll(signal, 30000, async () => patch(view, configTable(await get(`${path}/config`, signal))));
  return view;
}
