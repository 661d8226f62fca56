const { Bolt } = require("rainband");

// Acks every tuple, but passes on none whose number ends in 07.
class Leak extends Bolt {
  static autoAck = false;

  process(tup) {
    if (tup.get("n") % 100 !== 7) this.emit(tup.values);
    this.ack(tup);
  }
}

new Leak().run();
