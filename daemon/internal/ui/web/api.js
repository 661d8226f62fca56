// The sign-in key is sent as a header and is no cookie, which browsers would give to every port of the host.

import { byId, patch } from "./dom.js";

const KEY = "rainband.key";

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Takes the key out of a sign-in link, and out of the address bar. */
export function signIn() {
  const key = /^#key=(\w+)$/.exec(location.hash)?.[1];
  if (!key) return;
  localStorage.setItem(KEY, key);
  history.replaceState(null, "", "#/");
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function send(path, options) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(KEY) ?? ""}` };
  const response = await fetch(`ui/${path}`, { ...options, headers });
  if (response.status === 401) dispatchEvent(new Event("signedout"));
  if (!response.ok) throw new Refusal(response.status, (await response.text()).trim());
  return response;
}

/** @type {(path: string, query: Record<string, string | number>) => string} */
export const withQuery = (path, query) =>
  `${path}?${new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]))}`;

/** @type {(path: string, signal: AbortSignal) => Promise<any>} */
export const get = async (path, signal) => (await send(path, { signal })).json();

/** @type {(path: string, body?: object) => Promise<any>} */
export const post = async (path, body = {}) => (await send(path, { method: "POST", body: JSON.stringify(body) })).json();

/**
 * Hands over a stream's items as they arrive, until it ends.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {(items: any[]) => void} take
 */
export async function stream(path, signal, take) {
  const reader = (await send(path, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const lines = (partial + read.value).split("\n");
    partial = lines.pop() ?? "";
    const events = lines.map((line) => JSON.parse(line));
    take(events.filter((event) => event.item).map((event) => event.item));
    if (events.at(-1)?.error) throw new Error(events.at(-1).error);
  }
}

/** @param {unknown} error */
export function explain(error) {
  if (error instanceof TypeError) return "Rainband does not answer.";
  return error instanceof Error ? error.message : String(error);
}

/**
 * Repeats a step until the signal ends, resting while the page is hidden. A failure is shown until a step succeeds.
 * @param {AbortSignal} signal
 * @param {number} milliseconds
 * @param {() => Promise<unknown>} step
 */
export async function poll(signal, milliseconds, step) {
  let failed = false;
  while (!signal.aborted) {
    try {
      if (!document.hidden) await step();
      if (failed) patch(byId("offline"));
      failed = false;
    } catch (error) {
      failed = !signal.aborted;
      if (failed) patch(byId("offline"), `Not up to date: ${explain(error)}`);
    }
    await new Promise((resume) => setTimeout(resume, document.hidden ? 500 : milliseconds));
  }
  if (failed) patch(byId("offline"));
}

/**
 * Returns a function that ends the signal it last gave, and gives another. All end with the parent.
 * @param {AbortSignal} parent
 */
export function latestOnly(parent) {
  let current = new AbortController();
  return () => {
    current.abort();
    current = new AbortController();
    return AbortSignal.any([parent, current.signal]);
  };
}
