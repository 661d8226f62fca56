"use strict";
// The link to a real worker, over stdin and stdout.

const fs = require("node:fs");
const { decode } = require("./decode.js");

const STDOUT = 1;
const NEWLINE = 10;
const OPEN_BRACE = 123;

/** @type {number | undefined} */
let protocolDescriptor;

/** Keeps the real stdout for the protocol, and sends whatever else is printed to stderr. */
function reserveStdout() {
  if (protocolDescriptor !== undefined) return protocolDescriptor;
  protocolDescriptor = moveStdout();
  if (protocolDescriptor === STDOUT) process.stdout.write = process.stderr.write.bind(process.stderr);
  // An SDK that this process starts must not take itself for the component.
  delete process.env.RAINBAND_COMPONENT;
  return protocolDescriptor;
}

/**
 * Node has no dup2, but opening /dev/fd/N copies a descriptor, and a new one takes the lowest free
 * number. That also covers subprocesses and native code. It is refused for sockets.
 */
function moveStdout() {
  const append = fs.constants.O_WRONLY | fs.constants.O_APPEND;
  let moved;
  try {
    fs.closeSync(fs.openSync("/dev/fd/2", append));
    moved = fs.openSync("/dev/fd/1", append);
  } catch {
    return STDOUT;
  }
  fs.closeSync(STDOUT);
  if (fs.openSync("/dev/fd/2", append) !== STDOUT) throw new Error("another thread took descriptor 1");
  return moved;
}

/**
 * Writes all of the text, blocking while the worker is not reading.
 * @param {string} text
 */
function write(text) {
  const descriptor = reserveStdout();
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += fs.writeSync(descriptor, bytes, written);
    } catch (error) {
      const { code } = /** @type {NodeJS.ErrnoException} */ (error);
      if (code === "EPIPE") process.exit(1);
      if (code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/**
 * Returns a function that takes stdin in chunks and passes on each message. A host writes a message
 * on one line, so every other line is a terminator.
 * @param {(message: any) => void} receive
 * @returns {(chunk: Buffer) => void}
 */
function splitMessages(receive) {
  /** @type {Buffer[]} */
  let parts = [];
  return (chunk) => {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      let line = chunk.subarray(start, end);
      if (parts.length > 0) [line, parts] = [Buffer.concat([...parts, line]), []];
      if (line[0] === OPEN_BRACE) receive(decode(line.toString()));
    }
    if (start < chunk.length) parts.push(chunk.subarray(start));
  };
}

/**
 * Runs a component until its worker stops it, and then exits.
 * @param {import("./runner.js").Runner} runner
 */
function serve(runner) {
  if (process.stdin.isTTY) {
    console.error("This is a Rainband component: start it with `rainband run` or `rainband test`.");
    process.exit(2);
  }
  write("\n"); // ends any line that was printed before stdout was reserved
  process.stdin.on("data", splitMessages(runner.receive.bind(runner)));
  process.stdin.on("end", () => runner.end());
  runner.closed.then(
    () => process.exit(0),
    (error) => {
      console.error(error);
      process.exit(1);
    },
  );
}

if (process.env.RAINBAND_COMPONENT) reserveStdout();

exports.serve = serve;
exports.splitMessages = splitMessages;
exports.write = write;
