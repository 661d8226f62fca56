const { Bolt } = require("rainband");

class Count extends Bolt {
  counts = new Map();

  process(tup) {
    const word = tup.get("word");
    this.counts.set(word, (this.counts.get(word) ?? 0) + 1);
  }

  // Every input has ended.
  finish() {
    for (const [word, count] of this.counts) {
      this.emit([word, count]);
    }
  }
}

module.exports = { Count };
if (require.main === module) new Count().run();
