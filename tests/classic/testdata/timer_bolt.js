// Finishes its tuples from timers, and so out of order.
const storm = require("./storm");

class Timed extends storm.BasicBolt {
  process(tup, done) {
    const emit = () => this.emit({ tuple: tup.values, anchorTupleId: tup.id }, () => done());
    setTimeout(emit, 60 - 30 * (Number(tup.values[0]) % 3));
  }
}

new Timed().run();
