/** @import { Chart, Scope } from "./types.js" */
import { get, latestOnly, poll, withQuery } from "./api.js";
import { h, patch, svg } from "./dom.js";
import { componentSelect, empty, field, select, toolbar } from "./widgets.js";

const SPANS = [["300", "5 minutes"], ["3600", "1 hour"], ["21600", "6 hours"], ["86400", "24 hours"]];

/** @param {Scope} scope */
export function chartsTab(scope) {
  const grid = h("div", { class: "charts" });
  const span = select("span", SPANS);
  const component = componentSelect(scope, "The busiest");
  const nextPoll = latestOnly(scope.signal);
  const load = () => {
    const signal = nextPoll();
    const query = {
      span: span.value, component: component.value,
      theme: document.documentElement.dataset.theme ?? "", zone: -60 * new Date().getTimezoneOffset(),
    };
    poll(signal, 3000, async () => {
      /** @type {Chart[] | null} */
      const charts = await get(withQuery(`${scope.path}/charts`, query), signal);
      patch(grid, charts?.map(figure) ?? empty("Charts begin once there are a few seconds of history."));
    });
  };
  addEventListener("themechange", load, { signal: scope.signal });
  load();
  return h("div", { class: "stack" }, toolbar(load, field("Components", component), field("Last", span)), grid);
}

/** A chart is shown as an image, in which no script can run. @param {Chart} chart */
const figure = ({ title, svg: image, lines }) => h("figure", { class: "card" },
  h("h2", {}, title),
  h("img", { src: `data:image/svg+xml,${encodeURIComponent(image)}`, alt: `${title}, over time` }),
  h("figcaption", {}, lines.map(({ name, colour, last }) => h("span", {},
    svg("svg", { width: 10, height: 10 }, svg("circle", { cx: 5, cy: 5, r: 5, fill: colour })), name, h("b", {}, last)))));
