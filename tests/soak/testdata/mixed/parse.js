const { Bolt } = require("rainband");

class Parse extends Bolt {
  process(tup) {
    const n = Number(/^record (\d+) /.exec(tup.get("line"))[1]);
    this.emit([n, n % 1000, Math.floor(n / 100)]);
  }
}

new Parse().run();
