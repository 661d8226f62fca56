"use strict";
// The rainband binary has every Node child preload this file. NODE_PATH serves only `require`, so
// `import` needs a hook.

const fs = require("node:fs");
const Module = require("node:module");
const { resolveSync } = require("./resolve.js");

/** Before Node 22.15 a hook costs a thread, so it is spared a program whose first file never imports. */
function mayImport() {
  try {
    return /\b(?:import|export)\b/.test(fs.readFileSync(require.resolve(process.argv[1]), "latin1"));
  } catch {
    return true;
  }
}

const registerHooks = Reflect.get(Module, "registerHooks");
if (registerHooks) {
  registerHooks({ resolve: resolveSync });
} else if (mayImport() && require("node:worker_threads").isMainThread) {
  Module.register?.("./resolve.js", require("node:url").pathToFileURL(__filename));
}
