const { Bolt } = require("rainband");

class Recent extends Bolt {
  process(tup) {
    this.state.set(tup.get("block"), tup.get("n"));
  }
}

new Recent().run();
