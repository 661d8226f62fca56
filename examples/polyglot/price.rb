# frozen_string_literal: true

require "rainband"

# Prices an order in cents, with a discount for bulk.
class Price < Rainband::Bolt
  CENTS = { "boots" => 5900, "poncho" => 850, "umbrella" => 2400 }.freeze

  def setup(conf, _context)
    @bulk, @discount = conf.fetch_values("bulk.quantity", "bulk.discount.percent")
  end

  def process(tup)
    country, sku, quantity = tup.values
    return reject(tup, "#{sku.inspect} is not on the price list") unless CENTS.key?(sku)

    percent = quantity >= @bulk ? 100 - @discount : 100
    emit([country, Rational(CENTS[sku] * quantity * percent, 100).round])
  end
end

Price.new.run
