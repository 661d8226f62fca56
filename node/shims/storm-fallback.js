"use strict";

// Loaded ahead of a Flux project's scripts. They ask for Storm's library by a relative path, which no
// search path serves, so where that file is missing this loads the shim instead.

const Module = require("node:module");
const path = require("node:path");

const RELATIVE_STORM = /^(\.\.?)?\/(.*\/)?storm(\.js)?$/;
const load = Module.prototype.require;

/**
 * @param {NodeJS.Module} parent
 * @param {string} request
 */
function isMissing(parent, request) {
  try {
    Module.createRequire(parent.filename).resolve(request);
    return false;
  } catch {
    return true;
  }
}

/**
 * @this {NodeJS.Module}
 * @param {string} request
 */
function requireOrShim(request) {
  const useShim = RELATIVE_STORM.test(request) && isMissing(this, request);
  return load.call(this, useShim ? path.join(__dirname, "storm.js") : request);
}

Module.prototype.require = /** @type {typeof load} */ (requireOrShim);
