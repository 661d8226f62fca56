const { Bolt } = require("rainband");

class Split extends Bolt {
  // Emits are anchored to tup. Returning acks it, and throwing fails it.
  process(tup) {
    for (const word of tup.get("line").match(/\S+/g) ?? []) {
      this.emit([word]);
    }
  }
}

module.exports = { Split };
if (require.main === module) new Split().run();
