// The Logs and Errors tabs.

/** @import { Message, Scope } from "./types.js" */
import { explain, get, latestOnly, poll, stream, withQuery } from "./api.js";
import { h, patch } from "./dom.js";
import { clock } from "./format.js";
import { badge, componentSelect, empty, field, folded, gistOf, select, toolbar } from "./widgets.js";

const LINES_KEPT = 1000;

/** @param {Message} m */
const origin = (m) => (m.component ? `${m.component}${m.task ? ` #${m.task}` : ""}` : "worker");

/** @param {Message} m */
const machine = (m) => m.port > 0 && `${m.host}:${m.port}`;

/** @param {Scope} scope */
export function logsTab(scope) {
  const search = h("input", { name: "search", type: "search", placeholder: "Text to find" });
  const component = componentSelect(scope, "All");
  const level = select("level", [["", "All"], ["WARN", "Warnings and errors"], ["ERROR", "Errors"]]);
  const lines = h("div", { class: "card log", tabindex: 0, role: "region", "aria-label": "Log lines" });
  const nextStream = latestOnly(scope.signal);
  /** @param {Message[]} arrived */
  const take = (arrived) => {
    const atEnd = lines.scrollHeight - lines.scrollTop - lines.clientHeight < 40;
    if (arrived.length > 0) lines.querySelector(".empty")?.remove();
    lines.append(...arrived.slice(-LINES_KEPT).map(logLine));
    while (lines.childElementCount > LINES_KEPT) lines.firstElementChild?.remove();
    if (atEnd) lines.scrollTop = lines.scrollHeight;
  };
  const load = () => {
    const signal = nextStream();
    lines.replaceChildren(empty("No such lines yet."));
    stream(withQuery(`${scope.path}/logs`, { search: search.value, component: component.value, level: level.value }), signal, take)
      .then(() => "The log ended.", explain).then((why) => signal.aborted || lines.append(empty(`${why} Search to load it again.`)));
  };
  load();
  return h("div", { class: "stack" },
    toolbar(load, field("Component", component), field("Level", level), field("Containing", search), h("button", {}, "Search")), lines);
}

/** @param {Message} line */
const logLine = (line) => h("p", { "data-level": line.level },
  h("time", {}, clock(line.time)), h("b", {}, line.level), h("span", { title: machine(line) }, origin(line)), h("code", {}, line.message));

/** @param {Scope} scope */
export function errorsTab(scope) {
  const component = componentSelect(scope, "All");
  const list = h("div", { class: "card errors" });
  const nextPoll = latestOnly(scope.signal);
  const load = () => {
    const signal = nextPoll();
    poll(signal, 3000, async () => {
      /** @type {Message[]} */
      const errors = (await get(`${scope.path}/errors`, signal)) ?? [];
      const groups = grouped(errors.filter((e) => !component.value || e.component === component.value));
      patch(list, groups.length ? groups.map(errorRow) : empty("No errors."));
    });
  };
  load();
  return h("div", { class: "stack" }, toolbar(load, field("Component", component)), list);
}

/** Gathers repeats, the newest first. @param {Message[]} errors oldest first */
function grouped(errors) {
  /** @type {Map<string, Message[]>} */
  const groups = new Map();
  for (const error of errors.toReversed()) {
    const key = `${error.component}\n${error.message}`;
    groups.set(key, [...(groups.get(key) ?? []), error]);
  }
  return [...groups];
}

/** @type {(group: [string, Message[]], i: number) => HTMLElement} */
function errorRow([key, repeats], i) {
  const [newest] = repeats;
  return h("div", { "data-key": key }, folded([
    h("time", {}, clock(newest.time)), badge(origin(newest), "trouble"), h("code", {}, gistOf(newest.message)),
    repeats.length > 1 && badge(`${repeats.length} times`), h("span", { class: "facts" }, machine(newest)),
  ], newest.message, i === 0));
}
