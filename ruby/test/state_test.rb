# frozen_string_literal: true

require "minitest/autorun"
require "set"
require "rainband/testing"

class StateTest < Minitest::Test
  class Append < Rainband::Bolt
    def process(tup)
      key, item = tup.values
      (state[key] ||= []) << item
      emit([key, state[key].size])
      raise item if item == "poison"
    end

    def process_tick = state.each { |_, items| items << "tick" }
    def process_expired(key, value) = emit([key, value, state.key?(key)])
    def process_window(window) = emit([window.key, window.start, window.end, window.tuples.sum { _1[:n] }])
  end

  class Numbers < Rainband::Spout
    def setup(*) = @sent = 0
    def next_tuple = emit([@sent += 1])
    def position = { "sent" => @sent }
    def seek(position) = @sent = position["sent"]
  end

  def start(method = nil, **options, &body)
    bolt = Class.new(Append) { define_method(method, &body) if method }
    Rainband::Testing::BoltTester.new(bolt.new, **options)
  end

  def test_a_failed_tuple_leaves_no_trace
    bolt = start(state: { "a" => [0] }).feed(["a", 1], %w[a poison], %w[b poison], ["a", 2]).tick
    assert_equal({ "a" => [0, 1, 2, "tick"] }, bolt.state)
    assert_equal [["a", 2], ["a", 3]], bolt.values
    assert_equal 2, bolt.failed.size
  end

  def test_keys_are_told_apart_as_json
    bolt = start(state: true).feed(*[1, 1.0, "1", nil, ["a", 1], ["a", 1.0]].map { [_1, 0] })
    assert_equal({ 1 => [0, 0], "1" => [0], nil => [0], ["a", 1] => [0, 0] }, bolt.state)
  end

  def test_values_that_json_would_change_fail_their_tuple
    bad = [Set[1], { 1 => 2 }, { a: 1 }, [:a], Hash.new(0), Float::NAN, "é".b, [].tap { _1 << _1 }, "x" * 2000]
    bolt = start(:process, state: { "k" => 0 }, conf: { "rainband.message.max.bytes" => 1024 }) do |tup|
      state["k"] += 1
      state[tup[0]] = bad[tup[0]]
    end
    bolt.feed(*(0..bad.size).map { [_1] })
    assert_equal({ "k" => 1, bad.size => nil }, bolt.state)
    assert_includes bolt.failed.first.error, "cannot save state[0]: a Set would not come back"
  end

  def test_a_change_through_an_old_reference_fails
    bolt = start(:process, state: { "k" => { "inner" => "a" } }) { |_| (@kept ||= state["k"]["inner"]) << "b" }
    bolt.feed([1]).feed([2])
    assert_equal({ "k" => { "inner" => "ab" } }, bolt.state)
    assert_includes bolt.failed.first.error, "FrozenError"
  end

  def test_misuse_is_named
    assert_includes start.feed(["a", 1]).failed.first.error, "give it `state: true`"
    assert_includes assert_raises { start(:setup, state: true) { |*| state["a"] } }.message, "not in setup"
  end

  def test_expired_keys_reach_the_hook
    assert_equal [[["a", 1], [5], false]], start(state: { ["a", 1] => [5] }).expire(["a", 1]).values
  end

  def test_a_window
    bolt = start(fields: [:n], window: true).feed_window([1], [2], key: "a", start: 0, end: 1000)
    assert_equal [["a", 0, 1000, 3]], bolt.values
  end

  def test_a_spout_resumes
    first = Rainband::Testing::SpoutTester.new(Numbers.new).tap { _1.pull(2) }
    assert_equal [[3]], Rainband::Testing::SpoutTester.new(Numbers.new, position: first.position).pull(1)
  end
end
