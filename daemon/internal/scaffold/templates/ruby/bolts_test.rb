require "minitest/autorun"
require "rainband/testing"
require_relative "count"
require_relative "split"

class BoltsTest < Minitest::Test
  include Rainband::Testing

  def test_split
    bolt = BoltTester.new(Split.new, fields: ["line"]).feed(["rain on  the roof"], [""])
    assert_equal [["rain"], ["on"], ["the"], ["roof"]], bolt.values
  end

  def test_count
    bolt = BoltTester.new(Count.new, fields: ["word"]).feed(["rain"], ["roof"], ["rain"]).finish
    assert_equal [["rain", 2], ["roof", 1]], bolt.values
  end
end
