# frozen_string_literal: true

require "rainband"

# Gives the size of each window, and the sum of its numbers.
class Sum < Rainband::Bolt
  def process_window(window)
    emit([window.tuples.size, window.tuples.sum { |tup| tup[0] }])
  end
end

Sum.new.run
