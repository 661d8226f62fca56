/** @import { Child } from "./dom.js" */
/** @import { Scope } from "./types.js" */
import { explain } from "./api.js";
import { byId, h, patch } from "./dom.js";

/**
 * A column's heading, its cell for a row, and its class.
 * @template Row
 * @typedef {[string, (row: Row) => Child | Child[], string?]} Column
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {string} ifNone
 * @param {Column<Row>[]} columns
 */
export function table(rows, ifNone, columns) {
  if (rows.length === 0) return empty(ifNone);
  return h("div", { class: "scroll" }, h("table", {},
    h("thead", {}, h("tr", {}, columns.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row))))))));
}

/** @param {...Child} text */
export const empty = (...text) => h("p", { class: "empty" }, text);

/** @type {(title: string, ...content: (Child | Child[])[]) => HTMLElement} */
export const card = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), ...content);

/** @type {(text: string, level?: string) => HTMLElement} */
export const badge = (text, level = "") => h("span", { class: `badge ${level}` }, text);

/** @param {string} status */
export const statusBadge = (status) =>
  badge(status.toLowerCase(), { ACTIVE: "ok", FAILED: "trouble" }[status.toUpperCase()] ?? "warning");

/** @param {[string, string, string?][]} figures each a label, a value and a level */
export const tiles = (figures) =>
  h("dl", { class: "tiles" }, figures.map(([label, value, level]) => h("div", { class: level }, h("dt", {}, label), h("dd", {}, value))));

/** @type {(text: string, onclick: () => unknown, kind?: string) => HTMLButtonElement} */
export const button = (text, onclick, kind) => h("button", { type: "button", class: kind, onclick }, text);

/** @type {(label: string, control: HTMLElement) => HTMLElement} */
export const field = (label, control) => h("label", {}, h("span", {}, label), control);

/** @type {(name: string, options: string[][], chosen?: string | null) => HTMLSelectElement} */
export const select = (name, options, chosen) =>
  h("select", { name }, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text ?? value)));

/** @type {(scope: Scope, all: string) => HTMLSelectElement} */
export const componentSelect = (scope, all) =>
  select("component", [["", all], ...scope.topology().components.map((c) => [c.id])], scope.params.get("component"));

/**
 * A row of controls that calls back on Enter, and when a choice changes.
 * @param {() => unknown} apply
 * @param {...Child} controls
 */
export function toolbar(apply, ...controls) {
  return h("form", {
    class: "toolbar",
    onsubmit: (event) => { event.preventDefault(); apply(); },
    onchange: (event) => { if (event.target instanceof HTMLSelectElement) apply(); },
  }, controls);
}

let noticeTimer = 0;

/** @type {(text: string, level?: string) => void} */
export function notify(text, level = "ok") {
  patch(byId("notice"), h("p", { class: level }, text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => patch(byId("notice")), level === "ok" ? 5000 : 15000);
}

/** Runs a change, and tells the user how it went. @param {() => Promise<string>} change */
export const attempt = (change) => change().then(notify, (error) => notify(explain(error), "trouble"));

/**
 * Asks before a change. The dialog stays open, with the reason, if the change is refused.
 * @param {{title: string, verb: string, danger?: boolean, body: Child[], change: () => Promise<string>}} question
 */
export function ask({ title, verb, danger, body, change }) {
  const refusal = h("p", { class: "refusal", role: "alert" });
  const go = h("button", { type: "submit", class: danger ? "danger solid" : "solid" }, verb);
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    go.disabled = true;
    try {
      notify(await change());
      dialog.close();
    } catch (error) {
      patch(refusal, explain(error));
      go.disabled = false;
    }
  };
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    h("form", { onsubmit }, h("h2", {}, title), body, refusal, h("footer", {}, button("Cancel", () => dialog.close()), go)));
  document.body.append(dialog);
  dialog.showModal();
}

/** A text of many lines, folded to its gist. @type {(gist: Child[], text: string, open?: boolean) => HTMLElement} */
export const folded = (gist, text, open) => h("details", { open }, h("summary", {}, gist), h("pre", {}, text));

/** The line of a traceback that names the error, or else its first. @param {string} text */
export function gistOf(text) {
  const lines = text.trim().split("\n");
  return lines.findLast((line) => /^[\w.:]*(Error|Exception)\b/.test(line)) ?? lines[0];
}

/** @param {Record<string, unknown> | null} config */
export const configTable = (config) => table(Object.entries(config ?? {}), "Every setting has its default.", [
  ["Key", ([key]) => key, "code"],
  ["Value", ([, value]) => JSON.stringify(value), "code wide"],
]);
