"use strict";
// The link to a real worker, over stdin and stdout.

const { isAscii, isUtf8, transcode } = require("node:buffer");
const fs = require("node:fs");
const { Socket } = require("node:net");
const { decodeMessage } = require("./decode.js");

const STDIN = 0;
const STDOUT = 1;
const NEWLINE = 10;
const OPEN_BRACE = 123;
/** Text is encoded here if it is sure to fit, which saves measuring it first. */
const scratch = Buffer.allocUnsafeSlow(1 << 20);

/** @type {{ input: number, output: number } | undefined} */
let reserved;

/** Keeps the real stdin and stdout for the protocol. Whatever else is printed goes to stderr. */
function reserveStdio() {
  if (reserved !== undefined) return reserved;
  const { O_APPEND, O_NONBLOCK, O_RDONLY, O_WRONLY } = fs.constants;
  reserved = {
    input: fs.fstatSync(STDIN).isFIFO() ? move(STDIN, "/dev/null", O_RDONLY | O_NONBLOCK) : STDIN,
    output: move(STDOUT, "/dev/fd/2", O_WRONLY | O_APPEND),
  };
  if (reserved.output === STDOUT) process.stdout.write = process.stderr.write.bind(process.stderr);
  delete process.env.RAINBAND_COMPONENT; // it is not true of this program's own children
  return reserved;
}

/**
 * Gives a descriptor a new number, which it returns, and opens a path under the old one. That covers
 * subprocesses and native code too. Node has no dup2, but opening /dev/fd/N copies a descriptor, and a
 * new one takes the lowest free number. If that is refused, as it is for a socket, nothing changes.
 * @param {number} descriptor
 * @param {string} replacement
 * @param {number} flags
 */
function move(descriptor, replacement, flags) {
  let moved;
  try {
    fs.closeSync(fs.openSync(replacement, flags));
    moved = fs.openSync(`/dev/fd/${descriptor}`, flags);
  } catch {
    return descriptor;
  }
  fs.closeSync(descriptor);
  if (fs.openSync(replacement, flags) !== descriptor) throw new Error(`another thread took descriptor ${descriptor}`);
  return moved;
}

/**
 * Writes all of the text, blocking while the worker is not reading.
 * @param {string} text
 */
function write(text) {
  const descriptor = reserveStdio().output;
  const bytes = text.length * 3 <= scratch.length ? scratch.subarray(0, scratch.write(text)) : Buffer.from(text);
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
 * Decodes UTF-8. Beyond ASCII, transcode is several times as fast as toString, but a Node without ICU lacks it.
 * @param {Buffer} bytes
 */
function textOf(bytes) {
  if (isAscii(bytes)) return bytes.toString("latin1");
  if (transcode === undefined || !isUtf8(bytes)) return bytes.toString();
  return transcode(bytes, "utf8", "utf16le").toString("utf16le");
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
      if (line[0] === OPEN_BRACE) receive(decodeMessage(textOf(line)));
    }
    if (start < chunk.length) parts.push(chunk.subarray(start));
  };
}

/**
 * Runs a component until its worker stops it, and then exits.
 * @param {import("./runner.js").Runner} runner
 */
function serve(runner) {
  const { input: fd } = reserveStdio();
  const input = fd === STDIN ? process.stdin : new Socket({ fd, readable: true, writable: false });
  if ("isTTY" in input && input.isTTY) {
    console.error("This is a Rainband component: start it with `rainband run` or `rainband test`.");
    process.exit(2);
  }
  write("\n"); // ends any line that was printed before stdout was reserved
  input.on("data", splitMessages(runner.receive.bind(runner)));
  input.on("end", () => runner.end());
  runner.closed.then(
    () => process.exit(0),
    (error) => {
      console.error(error);
      process.exit(1);
    },
  );
}

if (process.env.RAINBAND_COMPONENT) reserveStdio();

exports.serve = serve;
exports.splitMessages = splitMessages;
exports.write = write;
