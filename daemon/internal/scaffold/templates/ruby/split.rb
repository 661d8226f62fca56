require "rainband"

class Split < Rainband::Bolt
  # Emits are anchored to tup. Returning acks it, and raising fails it.
  def process(tup)
    tup["line"].split.each { |word| emit([word]) }
  end
end

Split.new.run if $PROGRAM_NAME == __FILE__
