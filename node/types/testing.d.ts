import type { Bolt, Spout } from "./index.js";

export interface Options {
  /** The names of a bolt's input values, which come `from` a component on a `stream`. */
  fields?: string[];
  from?: string;
  stream?: string;
  /** If set, an emit must fit the fields of one of these streams. */
  outputs?: Record<string, string[]>;
  conf?: Record<string, unknown>;
  /** Above 1, calls to `feed` that are not awaited overlap. */
  concurrency?: number;
  /** The answer when the component asks which tasks received an emit. */
  receivers?: number[];
  /** For a bolt with state: true, or the entries to start from. */
  state?: boolean | Iterable<[unknown, unknown]>;
  /** True for a windowed bolt. */
  window?: boolean;
  /** Where a resumable spout seeks to. */
  position?: unknown;
}

/** One emitted tuple, as the next bolt would get it. */
export interface Emitted {
  values: any[];
  stream: string;
  task?: number;
  /** From a spout: its id. */
  id?: any;
  /** From a bolt: the values of the inputs that it is anchored to. */
  anchors: any[][];
}

/** An input that was failed or rejected. */
export interface Failure {
  values: any[];
  error: string;
}

/** Collects what a component does, over all its calls. */
export interface Tester {
  readonly emits: Emitted[];
  readonly logs: { level: string; message: string }[];
  readonly errors: string[];
  /** The sum of each counter and the last value of each gauge. */
  readonly metrics: Record<string, number>;
  /** Returns the values of every tuple emitted on a stream so far. */
  values(stream?: string): any[][];
  close(): Promise<void>;
}

export interface BoltTester extends Tester {
  /** The values of each acked input. */
  readonly acked: any[][];
  readonly failed: Failure[];
  readonly rejected: Failure[];
  /** Hands the bolt one batch, each argument being the values of a tuple. */
  feed(...tuples: any[][]): Promise<void>;
  /** Hands the bolt one window. */
  feedWindow(tuples: any[][], window?: { key?: unknown; start?: number | null; end?: number | null }): Promise<void>;
  /** The saved entries of the bolt's state. */
  readonly state: [any, any][];
  /** Lets a key of the state outlive its `ttl`. */
  expire(key: unknown): Promise<void>;
  /** These two reject if the bolt's method throws. */
  tick(): Promise<void>;
  finish(): Promise<void>;
  /** Waits for a bolt that acks by hand to settle every input. */
  settled(): Promise<void>;
}

/** Its methods reject if the spout throws. */
export interface SpoutTester extends Tester {
  /** Whether the spout has called `done`. */
  readonly ended: boolean;
  /** Asks for tuples until there are `limit` (1000) or the spout has none ready. Returns their values. */
  pull(limit?: number): Promise<any[][]>;
  /** Returns the position that a checkpoint would save now. */
  position(): Promise<any>;
  ack(...ids: unknown[]): Promise<void>;
  /** Nothing is replayed for the spout. */
  fail(...ids: unknown[]): Promise<void>;
  activate(): Promise<void>;
  deactivate(): Promise<void>;
}

/** Initialises a bolt inside this process. */
export function testBolt(bolt: Bolt, options?: Options): Promise<BoltTester>;

/** Initialises and activates a spout inside this process. */
export function testSpout(spout: Spout, options?: Options): Promise<SpoutTester>;
