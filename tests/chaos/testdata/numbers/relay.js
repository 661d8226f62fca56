const { Bolt } = require("rainband");

class Relay extends Bolt {
  process(tup) {
    this.emit(tup.values);
  }
}

new Relay().run();
