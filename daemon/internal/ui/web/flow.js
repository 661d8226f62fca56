// The Graph tab: the graph, what is chosen in it, and the same figures as tables.

/** @import { Choice } from "./graph.js" */
/** @import { Layout, Scope, Topology } from "./types.js" */
import { explain, get, latestOnly } from "./api.js";
import { h, patch } from "./dom.js";
import { bytes, count, latency, pace, percent, rate, span, waiting } from "./format.js";
import { drawGraph, flagOf } from "./graph.js";
import { inspector } from "./inspector.js";
import { badge, button, card, empty, table } from "./widgets.js";

/** Below this scale the text is too small, so a large graph starts scrolled and not shrunk. */
const READABLE = 0.8;
const LARGEST_FIT = 1.15;
const ZOOM_STEP = 1.25;

/** @param {Scope} scope */
export function flowTab(scope) {
  const canvas = h("div", { class: "canvas" });
  const side = h("div");
  const tables = h("div", { class: "stack" });
  const nextChoice = latestOnly(scope.signal);
  /** @type {Layout | undefined} */
  let layout;
  /** @type {Choice | null} */
  let chosen = null;
  /** @type {((top: Topology) => void) | undefined} */
  let drawSide;
  let scale = 1;

  const draw = () => {
    const top = scope.topology();
    if (layout) patch(canvas, drawGraph({ top, layout, chosen, choose }, scale));
    drawSide?.(top);
    patch(tables, componentTable(top, layout, choose), workerTable(top));
  };
  /** @param {Choice | null} choice */
  const choose = (choice) => {
    chosen = choice;
    const signal = nextChoice();
    const panel = choice && inspector({ ...scope, signal }, choice, () => choose(null));
    side.replaceChildren(...(panel ? [panel.view] : []));
    drawSide = panel?.draw;
    draw();
    panel?.view.scrollIntoView({ block: "nearest" });
  };
  const fitting = () => {
    const tallest = parseFloat(getComputedStyle(canvas).maxHeight);
    return layout ? Math.min(LARGEST_FIT, (canvas.clientWidth - 2) / layout.width, (tallest - 2) / layout.height) : 1;
  };
  /** @param {number} to */
  const zoom = (to) => {
    scale = Math.min(Math.max(to, 0.05), 2.5);
    draw();
    centre(canvas, chosen?.component ?? scope.topology().diagnosis.bottleneck ?? layout?.nodes[0].id);
  };

  get(`${scope.path}/layout`, scope.signal).then((answer) => {
    layout = answer;
    zoom(Math.max(fitting(), READABLE));
  }, (error) => patch(canvas, empty(explain(error))));
  scope.onUpdate(draw);
  dragToScroll(canvas);
  return h("div", { class: "stack", onkeydown: (event) => { if (event.key === "Escape") choose(null); } },
    h("section", { class: "card graph" }, canvas,
      h("footer", {}, h("span", {}, "Choose a component or an edge to see its tuples. Bars show how busy each component is."),
        button("Zoom out", () => zoom(scale / ZOOM_STEP)), button("Zoom in", () => zoom(scale * ZOOM_STEP)), button("Fit", () => zoom(fitting())))),
    side, tables);
}

/** @type {(canvas: HTMLElement, id: string | undefined) => void} */
function centre(canvas, id) {
  const node = canvas.querySelector(`.node[data-id="${CSS.escape(id ?? "")}"]`)?.getBoundingClientRect();
  const frame = canvas.getBoundingClientRect();
  if (node) canvas.scrollBy(node.x + node.width / 2 - frame.x - frame.width / 2, node.y + node.height / 2 - frame.y - frame.height / 2);
}

/** @param {HTMLElement} canvas */
function dragToScroll(canvas) {
  canvas.onpointermove = (event) => {
    if (event.buttons === 1 && event.pointerType === "mouse") canvas.scrollBy(-event.movementX, -event.movementY);
  };
}

/** @type {(top: Topology, layout: Layout | undefined, choose: (choice: Choice) => void) => HTMLElement} */
function componentTable(top, layout, choose) {
  const order = new Map(layout?.nodes.map((node, i) => [node.id, i]));
  const components = top.components.toSorted((a, b) => (order.get(a.id) ?? 0) - (order.get(b.id) ?? 0));
  return card("Components", table(components, "None.", [
    ["Name", (c) => {
      const [flag, level] = flagOf(top, c);
      return [button(c.id, () => choose({ component: c.id }), "link"), " ", flag && badge(flag, level)];
    }, "name"],
    ["Role", (c) => c.role],
    ["Tasks up", (c) => `${c.running} of ${c.tasks.length}`, "number"],
    ["Rate", (c) => rate(pace(c.role, c)), "number"],
    ["Busy", (c) => percent(c.busy), "number"],
    ["Latency", (c) => span(latency(c.role, c)), "number"],
    ["Waiting", (c) => count(waiting(c.role, c)), "number"],
    ["Emitted", (c) => count(c.total.emitted), "number"],
    ["Acked", (c) => count(c.total.acked), "number"],
    ["Failed", (c) => count(c.total.failed), "number"],
    ["CPU", (c) => (c.memory ? percent(c.cpu) : "–"), "number"],
    ["Memory", (c) => bytes(c.memory), "number"],
  ]));
}

/** @param {Topology} top */
function workerTable(top) {
  const workers = top.workers?.filter((w) => w.port > 0) ?? [];
  return workers.length > 0 && card("Workers", table(workers, "", [
    ["Address", (w) => `${w.host}:${w.port}`],
    ["State", (w) => [badge(w.state, w.problem ? "trouble" : ""), " ", w.problem], "wide"],
    ["Process", (w) => w.pid, "number"],
    ["Tasks", (w) => w.tasks?.length ?? 0, "number"],
  ]));
}
