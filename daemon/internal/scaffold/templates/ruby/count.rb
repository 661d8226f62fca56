require "rainband"

class Count < Rainband::Bolt
  def setup(_conf, _context)
    @counts = Hash.new(0)
  end

  def process(tup)
    @counts[tup["word"]] += 1
  end

  # Every input has ended.
  def finish
    @counts.each { |word, count| emit([word, count]) }
  end
end

Count.new.run if $PROGRAM_NAME == __FILE__
