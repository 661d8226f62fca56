// Draws a topology's figures on the layout that the server worked out.

/** @import { Component, Edge, Layout, Point, Route, Topology } from "./types.js" */
import { svg } from "./dom.js";
import { brief, latency, pace, percent, rate, shorten, span } from "./format.js";

/** @typedef {{component: string, stream?: string, to?: string}} Choice a component, or with `to` one edge */
/** @typedef {{top: Topology, layout: Layout, chosen: Choice | null, choose: (choice: Choice) => void}} Scene */

/** @type {(scene: Scene, scale: number) => Element} */
export function drawGraph(scene, scale) {
  const { top, layout } = scene;
  const components = new Map(top.components.map((c) => [c.id, c]));
  const edges = new Map(top.edges?.map((e) => [keyOf(e), e]));
  const fastest = Math.max(1, ...[...edges.values()].map((e) => e.rate));
  return svg("svg", {
    viewBox: `0 0 ${layout.width} ${layout.height}`, width: layout.width * scale, height: layout.height * scale,
    role: "group", "aria-label": "The topology's graph",
  },
  svg("defs", {}, svg("marker", { id: "arrow", viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 10, markerHeight: 10,
    markerUnits: "userSpaceOnUse", orient: "auto" }, svg("path", { d: "M0 0.5L10 5L0 9.5z" }))),
  // Each component is followed by the edges that leave it, which is the order of the Tab key.
  layout.nodes.flatMap((at) => {
    const component = components.get(at.id);
    return [component && drawNode(scene, component, at), ...layout.routes.filter((route) => route.from === at.id).map((route) => {
      const edge = edges.get(keyOf(route));
      return edge && drawEdge(scene, edge, route, edge.rate / fastest);
    })];
  }));
}

/** @param {Edge | Route} edge */
const keyOf = ({ from, to, stream }) => `${from}\n${to}\n${stream}`;

/** @type {(scene: Scene, choice: Choice, label: string) => import("./dom.js").Attributes} */
function pressable({ chosen, choose }, choice, label) {
  return {
    role: "button", tabindex: 0, "aria-label": label,
    "aria-pressed": String(JSON.stringify(chosen) === JSON.stringify(choice)),
    onclick: () => choose(choice),
    onkeydown: (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose(choice);
    },
  };
}

/** The word on a component's flag, and its level. @type {(top: Topology, c: Component) => [string, string]} */
export function flagOf({ diagnosis }, c) {
  const level = diagnosis.findings.find((f) => f.component === c.id && f.level !== "ok")?.level;
  if (diagnosis.bottleneck === c.id) return ["bottleneck", level ?? "warning"];
  return level ? [c.role === "bolt" && c.rate.failed > 0 ? "failing" : level, level] : ["", ""];
}

/** @type {(scene: Scene, c: Component, at: Point) => Element} */
function drawNode(scene, c, at) {
  const { x: width, y: height } = scene.layout.box;
  const [flag, level] = flagOf(scene.top, c);
  const inner = width - 24;
  const label = `${c.role} ${c.id}, ${rate(pace(c.role, c))}, ${percent(c.busy)} busy${flag && `, ${flag}`}`;
  const second = c.queued ? `${brief(c.queued)} queued` : latency(c.role, c) > 0 && span(latency(c.role, c));
  return svg("g", {
    class: `node ${c.role} ${level}`, "data-id": c.id, transform: `translate(${at.x - width / 2} ${at.y - height / 2})`,
    ...pressable(scene, { component: c.id }, label),
  },
  svg("title", {}, label),
  svg("rect", { class: "box", width, height, rx: c.role === "spout" ? 18 : 7 }),
  svg("text", { class: "id", x: 12, y: 22 }, shorten(c.id, c.tasks.length > 1 ? 13 : 16)),
  svg("text", { class: "minor end", x: width - 12, y: 22 }, c.tasks.length > 1 && `×${c.tasks.length}`),
  svg("text", { x: 12, y: 41 }, rate(pace(c.role, c))),
  svg("text", { class: "minor end", x: width - 12, y: 41 }, second),
  svg("rect", { class: "track", x: 12, y: 50, width: inner, height: 4, rx: 2 }),
  svg("rect", { class: "busy", x: 12, y: 50, width: (inner * Math.min(c.busy, 1)).toFixed(1), height: 4, rx: 2 }),
  flag && svg("g", { class: "flag" },
    svg("rect", { x: width / 2 - 44, y: -11, width: 88, height: 17, rx: 8.5 }), svg("text", { x: width / 2, y: 1.5 }, flag)));
}

/** @type {(scene: Scene, edge: Edge, route: Route, share: number) => Element} */
function drawEdge(scene, edge, { path: d, label }, share) {
  const named = edge.stream !== "default";
  const description = `${edge.from} to ${edge.to}${named ? ` on ${edge.stream}` : ""}, ${rate(edge.rate)}`;
  return svg("g", {
    class: `edge ${edge.rate > 0 ? "flowing" : ""}`, "data-to": edge.to,
    ...pressable(scene, { component: edge.from, stream: edge.stream, to: edge.to }, description),
  },
  svg("title", {}, description),
  svg("path", { class: "reach", d }),
  svg("path", { class: "line", d, "stroke-width": (1.25 + 2 * Math.sqrt(share)).toFixed(1), "marker-end": "url(#arrow)" }),
  svg("rect", { x: label.x - 29, y: label.y - 10, width: 58, height: 20, rx: 10 }),
  svg("text", { x: label.x, y: label.y + 4 }, rate(edge.rate)),
  named && svg("text", { class: "minor", x: label.x, y: label.y + 23 }, shorten(edge.stream, 12)));
}
