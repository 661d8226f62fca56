# frozen_string_literal: true

require "rainband"

# Emits each word of a line.
class Split < Rainband::Bolt
  def process(tup)
    line = tup.values[0]
    # String#split is the faster, but knows only the spaces of ASCII.
    words = line.ascii_only? ? line.split : line.scan(/[^[:space:]]+/)
    words.each { |word| emit([word]) }
  end
end

Split.new.run
