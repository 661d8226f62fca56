const { Bolt } = require("rainband");

class Count extends Bolt {
  counts = new Map();

  process(tup) {
    const word = tup.values[0];
    this.counts.set(word, (this.counts.get(word) ?? 0) + 1);
  }

  finish() {
    for (const entry of this.counts) this.emit(entry);
  }
}

new Count().run();
