const fs = require("node:fs");

exports.note = (context, event, value = null) => {
  const entry = { component: context.componentid, task: context.taskid, event, value };
  fs.appendFileSync("journal.jsonl", JSON.stringify(entry) + "\n");
};

exports.script = () => JSON.parse(fs.readFileSync("script.json", "utf8"));

exports.highestTask = (context, component) => {
  const tasks = Object.entries(context["task->component"]).filter(([, name]) => name === component);
  return Math.max(...tasks.map(([task]) => Number(task)));
};
