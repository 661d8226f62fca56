// Checked by tsc and never run: the source must provide what is declared, and users' code must compile.
import { Bolt, Spout, float, type Tuple } from "rainband";
import type * as Declared from "rainband";
import { testBolt } from "rainband/testing";
import type * as DeclaredTesting from "rainband/testing";
import source from "../lib/index.js";
import sourceTesting from "../lib/testing.js";

source satisfies Omit<typeof Declared, "Tuple" | "default">;
source.Tuple.prototype satisfies Tuple;
({}) as Awaited<ReturnType<typeof sourceTesting.testBolt>> satisfies DeclaredTesting.BoltTester;
({}) as Awaited<ReturnType<typeof sourceTesting.testSpout>> satisfies DeclaredTesting.SpoutTester;

class Split extends Bolt {
  static config = { "topology.tick.tuple.freq.secs": 5 };

  async process(tup: Tuple<[string]>) {
    const tasks: number[] = await this.emit([tup.values[0].length, float(1)], { anchors: tup, needTaskIds: true });
    this.metrics.count("tasks", tasks.length);
    this.state.set(tup.values[0], (this.state.get(tup.values[0]) ?? 0) + 1);
    // @ts-expect-error A tuple is an array.
    this.emit("word");
    // @ts-expect-error Only a spout's tuples have ids.
    this.emit([], { id: 1 });
  }
}

export class Numbers extends Spout {
  nextTuple() {
    this.emit([1n], { id: this.context.taskIndex });
    this.done();
  }
}

await (await testBolt(new Split())).feed(["a b"]);
