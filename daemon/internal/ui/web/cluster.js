/** @import { Overview } from "./types.js" */
import { get, poll } from "./api.js";
import { h, patch } from "./dom.js";
import { age, count, rate, span, sum } from "./format.js";
import { badge, card, configTable, statusBadge, table, tiles } from "./widgets.js";

/**
 * @param {HTMLElement} main
 * @param {AbortSignal} signal
 */
export function showCluster(main, signal) {
  const live = h("div", { class: "stack" });
  const settings = h("div");
  main.replaceChildren(live);
  document.title = "Cluster · Rainband";
  poll(signal, 2000, async () => {
    /** @type {Overview} */
    const overview = await get("overview", signal);
    if (overview.local && overview.topologies?.length) {
      location.replace(`#/${encodeURIComponent(overview.topologies[0].name)}`);
      return;
    }
    patch(live, h("h1", {}, "Cluster"), totals(overview), topologies(overview), daemons(overview));
    if (settings.isConnected) return;
    patch(settings, h("details", { class: "card" }, h("summary", {}, "Configuration"), configTable(await get("config", signal))));
    main.append(settings);
  });
}

/** @param {Overview} overview */
function totals({ topologies, supervisors }) {
  const machines = supervisors ?? [];
  return tiles([
    ["Topologies", count(topologies?.length ?? 0)],
    ["Tasks", count(sum(topologies ?? [], (t) => t.num_tasks))],
    ["Supervisors", count(machines.length), machines.length ? "" : "trouble"],
    ["Slots in use", `${sum(machines, (s) => s.used_slots)} of ${sum(machines, (s) => s.slots?.length ?? 0)}`],
  ]);
}

/** @param {Overview} overview */
function topologies({ topologies, glances }) {
  return card("Topologies", table(topologies ?? [], "Nothing runs yet. Deploy a topology with: rainband submit PATH", [
    ["Name", (t) => h("a", { href: `#/${encodeURIComponent(t.name)}` }, t.name), "name"],
    ["Status", (t) => statusBadge(t.status)],
    ["Health", (t) => [badge(glances[t.name].level, glances[t.name].level), " ", glances[t.name].text], "wide"],
    ["Input", (t) => rate(glances[t.name].rate), "number"],
    ["Workers", (t) => t.num_workers, "number"],
    ["Tasks", (t) => t.num_tasks, "number"],
    ["Up for", (t) => span(t.uptime_secs), "number"],
  ]));
}

/** @param {Overview} overview */
function daemons({ nimbuses, supervisors }) {
  return h("div", { class: "pair" },
    card("Supervisors", table(supervisors ?? [], "No supervisor is up, so nothing can run.", [
      ["Address", (s) => s.address],
      ["Labels", (s) => Object.entries(s.labels ?? {}).filter(([name]) => name !== "host" && name !== "supervisor")
        .map(([name, value]) => badge(`${name}=${value}`)), "wide"],
      ["Slots in use", (s) => `${s.used_slots} of ${s.slots?.length ?? 0}`, "number"],
      ["Up for", (s) => age(s.started), "number"],
    ])),
    card("Nimbuses", table(nimbuses ?? [], "None.", [
      ["Address", (n) => n.address],
      ["Role", (n) => (n.leader ? badge("leader", "ok") : badge("standby")), "wide"],
      ["Up for", (n) => age(n.started), "number"],
    ])));
}
