"use strict";

/** A task's place in its topology. */
class Context {
  /** @param {Record<string, any>} raw The handshake's context. */
  constructor(raw) {
    this.raw = raw;
    /** @type {number} */
    this.taskId = raw.taskid;
    /** @type {string} */
    this.component = raw.componentid;
    /** @type {Record<string, string[]>} */
    this.outputs = raw["stream->outputfields"] ?? {};
    /** @type {Record<string, Record<string, string[]>>} */
    this.sources = raw["source->stream->fields"] ?? {};
  }

  /** @param {string} component */
  tasks(component) {
    const owners = this.raw["task->component"];
    const tasks = Object.keys(owners).filter((task) => owners[task] === component);
    if (tasks.length === 0) throw new RangeError(`the topology has no component ${JSON.stringify(component)}`);
    return tasks.map(Number); // integer keys are listed in ascending order
  }

  get taskIndex() {
    return this.tasks(this.component).indexOf(this.taskId);
  }

  get taskCount() {
    return this.tasks(this.component).length;
  }
}

exports.Context = Context;
