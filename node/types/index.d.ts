export type Level = "trace" | "debug" | "info" | "warn" | "error";

/** One input tuple, or several. */
export type Inputs = Pick<Tuple, "id"> | Iterable<Pick<Tuple, "id">>;

/** JSON text that is emitted as it is. */
export interface RawJSON {
  readonly rawJSON: string;
}

/** Wraps JSON text so that it is emitted exactly as written. Throws if it is not JSON. */
export function rawJSON(text: string): RawJSON;

/** Marks a number as floating-point: 1 is emitted as `1.0`, and a number past 2^53 is allowed. */
export function float(number: number): RawJSON;

/** One input of a bolt. An integer past 2^53 arrives as a BigInt. */
export class Tuple<Values extends unknown[] = any[]> {
  private constructor();
  readonly id: number;
  readonly values: Values;
  /** The component, stream and task that it came from. */
  readonly component: string;
  readonly stream: string;
  readonly task: number;
  /** The names of the values. */
  readonly fields: readonly string[];
  /** Returns a value by its name or position. Throws if there is none. */
  get(field: string | number): Values[number];
  /** Returns a value in a form that is emitted with its numbers spelt as they arrived. */
  raw(field: string | number): RawJSON;
}

/** The tuples of one window, in order. */
export interface Window<Values extends unknown[] = any[]> {
  readonly id: number;
  /** The grouping value, or an array of them. Null unless the grouping is by fields. */
  readonly key: any;
  /** Epoch milliseconds, or null for a count window. */
  readonly start: number | null;
  readonly end: number | null;
  readonly tuples: Tuple<Values>[];
}

/**
 * Like a Map, from a bolt's grouping value, or an array of them, to any JSON value. Keys are compared by content.
 * An array or object in it may be changed in place until the end of the call that read or stored it.
 * It is then frozen.
 */
export interface State<Key = any, Value = any> extends Iterable<[Key, Value]> {
  readonly size: number;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): this;
  has(key: Key): boolean;
  delete(key: Key): boolean;
  clear(): void;
  keys(): IterableIterator<Key>;
  values(): IterableIterator<Value>;
  entries(): IterableIterator<[Key, Value]>;
  forEach(visit: (value: Value, key: Key) => void): void;
}

/** A task's place in its topology. */
export interface Context {
  readonly taskId: number;
  readonly component: string;
  /** This task's place, from 0, among the `taskCount` tasks of its component. */
  readonly taskIndex: number;
  readonly taskCount: number;
  /** The fields of each stream that this component emits. */
  readonly outputs: Record<string, string[]>;
  /** The fields of each stream of each component that feeds this one. */
  readonly sources: Record<string, Record<string, string[]>>;
  /** The handshake's context, with Storm's keys. */
  readonly raw: Record<string, any>;
  /** Returns the task ids of a component, in order. */
  tasks(component: string): number[];
}

export interface Metrics {
  /** Adds to a counter: 1, unless an amount is given. */
  count(name: string, amount?: number): void;
  gauge(name: string, value: number): void;
}

export interface EmitOptions {
  stream?: string;
  /** Makes it a direct emit, to this task. */
  task?: number;
  /** Makes `emit` return a promise of the tasks that received the tuple. */
  needTaskIds?: boolean;
}

export interface BoltEmitOptions extends EmitOptions {
  /** Replaces the automatic anchors. With `[]` the tuple is untracked. */
  anchors?: Inputs;
}

export interface SpoutEmitOptions extends EmitOptions {
  /** Any JSON value or BigInt; `ack` and `fail` get an equal one. Without it the tuple is untracked. */
  id?: unknown;
}

/** Any method that a subclass defines may be async. */
declare abstract class Component {
  /** Configuration that the code declares. The component's own in the topology file wins. */
  static config: Record<string, unknown>;
  /** These are set before `initialize`. */
  conf: Record<string, any>;
  context: Context;
  get metrics(): Metrics;

  /** Prepares, once, before any tuple. */
  initialize(conf: Record<string, any>, context: Context): unknown;
  /** Cleans up, on an orderly stop. It is too late to emit. */
  close(): unknown;
  /** Writes to the worker's log, under this component's name. */
  log(message: unknown, level?: Level): void;
  /** Records an error of this component. It fails no tuple. */
  reportError(error: unknown): void;
  /** Serves the worker until it stops this task, and then exits the process. */
  run(): void;
}

/** Define `process`, `processBatch` or `processWindow`, and call `run`. */
export class Bolt extends Component {
  /** False leaves every tuple open until `ack`, `fail` or `reject`, or until its handler throws. */
  static autoAck: boolean;
  /** False leaves an emit from `process` untracked, unless it names its `anchors`. */
  static autoAnchor: boolean;

  /** This task's keys, if the topology gives the bolt `state`. It cannot be used in `initialize`. */
  readonly state: State;

  /** Handles one tuple. Emits are anchored to it; returning acks it; throwing fails it. */
  process(tup: Tuple): unknown;
  /** Handles many tuples, in place of `process`. Emits are anchored to all of them. */
  processBatch(tups: Tuple[]): unknown;
  /** Handles one window, if the topology gives the bolt a `window`. Emits are anchored to it. */
  processWindow(window: Window): unknown;
  /** Hears that a key has outlived the state's `ttl`. It is already gone from `state`. */
  processExpired(key: any, value: any): unknown;
  /** Runs every `topology.tick.tuple.freq.secs`. */
  processTick(): unknown;
  /** Runs once, when every input has ended. */
  finish(): unknown;

  /** Sends a tuple. It is encoded at once, and a value that JSON cannot carry throws. */
  emit(values: readonly unknown[], options: BoltEmitOptions & { needTaskIds: true }): Promise<number[]>;
  emit(values: readonly unknown[], options?: BoltEmitOptions): void;
  /** Acks tuples. With `autoAck` this does nothing: returning acks them. */
  ack(tups: Inputs): void;
  /** Fails tuples, so that their records are replayed. */
  fail(tups: Inputs, why?: unknown): void;
  /** Dead-letters tuples, without retries. */
  reject(tups: Inputs, why?: unknown): void;
  /** Restarts the clock of some tuples, or of the work in hand, for `secs` or the usual timeout. */
  extend(tups?: Inputs, secs?: number): void;
}

/** Define `nextTuple`, and call `run`. If a method throws, the child is restarted. */
export class Spout extends Component {
  /** Emits what is ready, if anything. If async, it may wait for input for any length of time. */
  nextTuple(): unknown;
  /** Hears that a record was fully processed, or was dead-lettered. */
  ack(id: any): unknown;
  /** Hears that a record failed. Unless this is overridden, the worker replays it. */
  fail(id: any): unknown;
  /** Returns any JSON value for the place just past all that was emitted. It cannot be async. Define `seek` too. */
  position(): unknown;
  /** Resumes from a saved position. This follows `initialize`, except on a fresh start. */
  seek(position: any): unknown;
  activate(): unknown;
  deactivate(): unknown;

  /** Sends a tuple. One with a value that JSON cannot carry is dead-lettered. */
  emit(values: readonly unknown[], options: SpoutEmitOptions & { needTaskIds: true }): Promise<number[]>;
  emit(values: readonly unknown[], options?: SpoutEmitOptions): void;
  /** Says that there is no more input. `ack` and `fail` are still called, and may emit. */
  done(): void;
}

export {};
