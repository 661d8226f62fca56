# frozen_string_literal: true

require "minitest/autorun"
require "rainband/testing"

class SpoutTest < Minitest::Test
  class Records < Rainband::Spout
    attr_reader :heard

    def initialize(records)
      super()
      @records = records
      @heard = []
    end

    def next_tuple
      values, options = @records.shift
      values ? emit(values, **options) : done
    end

    def ack(id) = heard << id
    def fail(id) = emit(["again"], id: id)
  end

  def start(records) = Rainband::Testing::SpoutTester.new(@spout = Records.new(records))

  def test_it_is_asked_for_no_more_than_is_wanted
    spout = start(Array.new(5) { |number| [[number], { id: number }] })
    assert_equal [[[0], [1]], false], [spout.pull(2), spout.ended?]
    assert_equal [[[2], [3], [4]], true], [spout.pull, spout.ended?]
  end

  def test_ids_come_back_as_the_same_objects
    ids = [0, "", 2**70, "é\xFF", ["topic", 3], Object.new, :symbol, 1.5, false]
    spout = start(ids.map { |id| [["a"], { id: id }] })
    spout.pull
    spout.fail(*ids).ack(*ids)
    assert_equal ([["a"]] * ids.size) + ([["again"]] * ids.size), spout.values
    assert_equal ids, @spout.heard
    ids.zip(@spout.heard).drop(3).each { |id, heard| assert_same id, heard }
  end

  def test_streams_keep_their_order
    spout = start([[["a"], { id: 1 }], [["b"], { stream: :other }], [["c"], { id: 3, task: 7 }]]).tap(&:pull)
    assert_equal([[["a"], 1, "default", nil], [["b"], nil, "other", nil], [["c"], 3, "default", 7]],
                 spout.emitted.map { |each| [each.values, each.id, each.stream, each.task] })
  end

  def test_a_bad_value_costs_only_its_record
    spout = start([[["a"], { id: 1 }], [[1..2], { id: 2 }], [["c"], { id: 3 }]])
    assert_equal [["a"], ["c"]], spout.pull
    assert_includes spout.errors[0], "cannot emit a Range"
  end

  def test_a_bare_value_is_refused
    assert_includes assert_raises(TypeError) { start([["word", {}]]).pull }.message, "write emit([value])"
  end
end
