const { Bolt } = require("rainband");

class Split extends Bolt {
  process(tup) {
    for (const word of tup.values[0].match(/\P{White_Space}+/gu) ?? []) this.emit([word]);
  }
}

new Split().run();
