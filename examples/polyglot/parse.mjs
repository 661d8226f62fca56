import { Bolt } from "rainband";

function readOrder(line) {
  const { customer, sku, quantity } = JSON.parse(line);
  if (typeof customer?.country !== "string") throw new Error("the customer has no country");
  if (!Number.isSafeInteger(quantity) || quantity < 1) throw new Error("the quantity is not a positive integer");
  return [customer.country.toUpperCase(), sku, quantity];
}

class Parse extends Bolt {
  process(tup) {
    const line = tup.get("line");
    try {
      this.emit(readOrder(line));
    } catch (error) {
      this.emit([line, error.message], { stream: "malformed" });
    }
  }
}

new Parse().run();
