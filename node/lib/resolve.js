"use strict";
// Module hooks under which `import` finds what `require` finds on NODE_PATH, if it is not installed.

const path = require("node:path");
const { pathToFileURL } = require("node:url");

/** @typedef {import("node:module").ResolveHookContext} Context */

/**
 * Lists the contexts in which to try again for a package that was not found.
 * @param {string} specifier
 * @param {Context} context
 * @param {unknown} error
 */
function fallbacks(specifier, context, error) {
  const { code } = /** @type {NodeJS.ErrnoException} */ (error);
  if (code !== "ERR_MODULE_NOT_FOUND" || /^[./#]|:/.test(specifier)) return [];
  const folders = (process.env.NODE_PATH ?? "").split(path.delimiter);
  return folders
    .filter((folder) => path.basename(folder) === "node_modules")
    .map((folder) => ({ ...context, parentURL: pathToFileURL(folder).href }));
}

/** @type {import("node:module").ResolveHook} */
async function resolve(specifier, context, next) {
  try {
    return await next(specifier, context);
  } catch (error) {
    for (const fallback of fallbacks(specifier, context, error)) {
      const found = await Promise.resolve(next(specifier, fallback)).catch(() => null);
      if (found) return found;
    }
    throw error;
  }
}

/**
 * @template Found
 * @param {string} specifier
 * @param {Context} context
 * @param {(specifier: string, context: Context) => Found} next
 */
function resolveSync(specifier, context, next) {
  try {
    return next(specifier, context);
  } catch (error) {
    for (const fallback of fallbacks(specifier, context, error)) {
      try {
        return next(specifier, fallback);
      } catch {
        continue;
      }
    }
    throw error;
  }
}

exports.resolve = resolve;
exports.resolveSync = resolveSync;
