require "rainband"

class Count < Rainband::Bolt
  def setup(_conf, _context)
    @counts = Hash.new(0)
  end

  def process(tup)
    @counts[tup.values[0]] += 1
  end

  def finish
    @counts.each { |word, count| emit([word, count]) }
  end
end

Count.new.run
