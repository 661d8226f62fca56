// The Dead letters and State tabs.

/** @import { Letter, Scope } from "./types.js" */
import { explain, get, latestOnly, poll, post, withQuery } from "./api.js";
import { h, patch } from "./dom.js";
import { clock, count, some } from "./format.js";
import { ask, attempt, button, empty, field, folded, gistOf, select, table, toolbar } from "./widgets.js";

const PAGE = 50;

/** @param {Scope} scope */
export function lettersTab({ path, signal }) {
  const view = h("div", { class: "stack" });
  const nextPoll = latestOnly(signal);
  /** The id after which each page so far begins. */
  const pages = [""];
  /** @type {(verb: string, done: string, choice: object) => () => Promise<string>} */
  const change = (verb, done, choice) => async () => {
    const handled = await post(`${path}/letters/${verb}`, choice);
    load();
    return `${done} ${some(handled, "dead letter")}.`;
  };
  /** @type {(what: string, choice: object) => void} */
  const purge = (what, choice) => ask({
    title: `Delete ${what}?`, verb: "Delete", danger: true,
    body: [h("p", {}, "What is deleted cannot be replayed.")], change: change("purge", "Deleted", choice),
  });
  /** @param {Letter} l */
  const choices = (l) => h("span", { class: "actions", "data-key": l.id },
    l.replayable && button("Replay", () => attempt(change("replay", "Replayed", { ids: [l.id] }))),
    button("Delete…", () => purge(`dead letter ${l.id}`, { ids: [l.id] }), "danger"));
  const load = () => {
    const current = nextPoll();
    poll(current, 3000, async () => {
      /** @type {{total: number, more?: boolean, gaps?: string[], letters: Letter[] | null}} */
      const { total, more, gaps, letters } = await get(withQuery(`${path}/letters`, { after: pages[pages.length - 1], limit: PAGE }), current);
      const shown = letters ?? [];
      patch(view,
        (gaps ?? []).map((gap) => h("p", { class: "diagnosis warning" }, gap)),
        total > 0 && h("div", { class: "toolbar" }, h("strong", {}, some(total, "dead letter")),
          button("Replay all", () => attempt(change("replay", "Replayed", { all: true }))),
          button("Delete all…", () => purge("every dead letter", { all: true }), "danger"),
          pages.length > 1 && button("Earlier", () => { pages.pop(); load(); }),
          more && button("Later", () => { pages.push(shown[shown.length - 1].id); load(); })),
        h("section", { class: "card letters" }, table(shown, "No dead letters.", [
          ["Id", (l) => l.id],
          ["Time", (l) => clock(l.time)],
          ["From", (l) => l.component],
          ["Record", (l) => h("div", { class: "value" }, l.text), "code half"],
          ["Failed in", (l) => l.failed_in],
          ["Cause", (l) => folded([gistOf(l.cause)], l.cause), "half"],
          ["Attempts", (l) => l.attempts, "number"],
          ["", choices],
        ])));
    });
  };
  load();
  return view;
}

/** @param {Scope} scope */
export function stateTab(scope) {
  const bolts = scope.topology().components.filter((c) => c.stateful && c.role === "bolt");
  const results = h("section", { class: "card state" });
  if (bolts.length === 0) return h("section", { class: "card" }, empty("No bolt of this topology keeps state."));
  const bolt = select("bolt", bolts.map((c) => [c.id]));
  const key = h("input", { name: "key", type: "search", placeholder: "Empty for the first keys" });
  const nextLookup = latestOnly(scope.signal);
  const load = async () => {
    const signal = nextLookup();
    try {
      /** @type {{key: string, value: string}[]} */
      const entries = (await get(withQuery(`${scope.path}/state`, { bolt: bolt.value, key: key.value, limit: PAGE + 1 }), signal)) ?? [];
      patch(results, table(entries.slice(0, PAGE), key.value ? "Nothing is saved under that key." : "Nothing is saved yet.", [
        ["Key", (e) => e.key, "code"],
        ["Value at the last checkpoint", (e) => h("div", { class: "value" }, e.value), "code wide"],
      ]), entries.length > PAGE && empty(`These are the first ${count(PAGE)} keys. Look up any other by name.`));
    } catch (error) {
      if (!signal.aborted) patch(results, empty(explain(error)));
    }
  };
  load();
  return h("div", { class: "stack" }, toolbar(load, field("Bolt", bolt), field("Key", key), h("button", {}, "Look up")), results);
}
