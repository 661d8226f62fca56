/** @import { Topology } from "./types.js" */
import { explain, post } from "./api.js";
import { h } from "./dom.js";
import { some } from "./format.js";
import { ask, attempt, button, field } from "./widgets.js";

/** @type {(top: Topology, path: string, local: boolean) => (HTMLElement | false)[]} */
export function actions(top, path, local) {
  const [label, verb] = top.status.toUpperCase() === "INACTIVE" ? ["Activate", "activate"] : ["Deactivate", "deactivate"];
  const toggle = async () => {
    await post(`${path}/${verb}`);
    return `${label}d ${top.name}.`;
  };
  return [
    button(label, () => attempt(toggle)),
    !local && button("Rebalance…", () => rebalance(top, path)),
    button("Kill…", () => kill(top, path, local), "danger"),
  ];
}

const waitInput = () => h("input", { name: "wait", type: "number", min: 0, placeholder: "until drained" });

/** @param {HTMLInputElement} input */
const secondsIn = (input) => (input.value === "" ? undefined : input.valueAsNumber);

/** @type {(top: Topology, path: string) => void} */
function rebalance(top, path) {
  const workers = h("input", { name: "workers", type: "number", min: 1, value: top.num_workers, required: true });
  const wait = waitInput();
  const split = h("input", { name: "split", type: "checkbox" });
  const splitField = field("Let totals start again (--split-totals)", split);
  splitField.hidden = true; // until Nimbus says that there are some
  const executors = top.components.filter((c) => c.tasks.length > 1).map((c) =>
    ({ c, input: h("input", { type: "number", min: 1, max: c.tasks.length, value: c.executors, required: true }) }));
  ask({
    title: `Rebalance ${top.name}`,
    verb: "Rebalance",
    body: [
      h("p", {}, "The topology drains, then starts again with these numbers."),
      field("Workers", workers),
      ...executors.map(({ c, input }) => field(`Executors of ${c.id} (${some(c.tasks.length, "task")})`, input)),
      field("Seconds to drain, at most", wait),
      splitField,
    ],
    change: async () => {
      await post(`${path}/rebalance`, {
        wait: secondsIn(wait),
        workers: workers.valueAsNumber,
        executors: Object.fromEntries(executors.map(({ c, input }) => [c.id, input.valueAsNumber])),
        split_totals: split.checked,
      }).catch((error) => {
        if (explain(error).includes("--split-totals")) splitField.hidden = false;
        throw error;
      });
      return `Rebalancing ${top.name}.`;
    },
  });
}

/** @type {(top: Topology, path: string, local: boolean) => void} */
function kill(top, path, local) {
  const wait = waitInput();
  ask({
    title: `Kill ${top.name}?`,
    verb: "Kill",
    danger: true,
    body: local
      ? [h("p", {}, "The topology drains, and the run ends.")]
      : [h("p", {}, "The topology drains, then stops and is removed. Its saved state is kept."), field("Seconds to drain, at most", wait)],
    change: async () => {
      await post(`${path}/kill`, { wait: secondsIn(wait) });
      return `Killing ${top.name}.`;
    },
  });
}
