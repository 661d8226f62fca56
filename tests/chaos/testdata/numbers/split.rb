require "rainband"

# The checker expects two parts of each record, under these keys.
class Split < Rainband::Bolt
  def process(tup)
    2.times { |part| emit([tup[:n], part, ((2 * tup[:n]) + part) % 61]) }
  end
end

Split.new.run
