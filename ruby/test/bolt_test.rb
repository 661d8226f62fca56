# frozen_string_literal: true

require "minitest/autorun"
require "rainband/testing"

# rubocop:disable Lint/NestedMethodDefinition -- the block of +start+ is a class body
class BoltTest < Minitest::Test
  class Split < Rainband::Bolt
    def process(tup)
      tup["value"].split.each do |word|
        raise ArgumentError, "bad word" if word == "raise"

        emit([word], stream: ("upper" if word.match?(/\A[A-Z]/)))
      end
    end
  end

  def start(base = Rainband::Bolt, conf: {}, &body)
    Rainband::Testing::BoltTester.new(Class.new(base, &body).new, fields: [:value], conf: conf)
  end

  def processing(conf: {}, &process) = start(conf: conf) { define_method(:process, &process) }
  def anchored(bolt) = bolt.emitted.map { |each| [each.values[0], each.anchors.map(&:first)] }
  def failed(bolt) = bolt.failed.map { |failure| failure.values[0] }

  def test_emits_are_anchored_to_their_input
    bolt = start(Split).feed(["a b"], [""], ["c"])
    assert_equal [["a", ["a b"]], ["b", ["a b"]], ["c", ["c"]]], anchored(bolt)
    assert_equal [["a b"], [""], ["c"]], bolt.acked
  end

  def test_order_and_anchors_hold_across_streams_gaps_and_flushes
    lines = Array.new(3000) { |n| "#{"w#{n} " * (n % 7)}#{"W#{n}" if n % 500 > 490}" }
    lines.insert(495, *[""] * 100).insert(1500, Array.new(8000) { |n| "x#{n}" }.join(" "))
    bolt = start(Split).feed(*lines.zip)
    assert_equal(lines.flat_map { |line| line.split.product([[line]]) }, anchored(bolt))
    assert_equal 54, bolt.values(:upper).size
  end

  def test_a_failure_drops_only_its_own_emits
    bolt = start(Split).feed(["a"], ["b B raise"], ["c"])
    assert_equal [["a", ["a"]], ["c", ["c"]]], anchored(bolt)
    assert_equal [["a"], ["c"]], bolt.acked
    assert_match(/\AArgumentError: bad word\n\tfrom .*bolt_test.rb/, bolt.failed[0].error)
  end

  def test_a_full_buffer_does_not_leak_the_emits_of_a_failure
    bolt = start(Split).feed(*[["kept " * 7], ["#{'lost ' * 50}raise"]] * 2000)
    assert_equal [["kept"]] * 14_000, bolt.values
  end

  def test_a_batch_is_anchored_and_fails_as_a_whole
    bolt = start do
      def process_batch(tups)
        emit(["one"], anchors: tups[0])
        emit([tups.sum { |tup| tup[0] }])
      end
    end
    bolt.feed([1], [2]).feed([3], ["x"])
    assert_equal [["one", [1]], [3, [1, 2]]], anchored(bolt)
    assert_equal [3, "x"], failed(bolt)
  end

  def test_without_auto_anchor_emits_are_untracked
    assert_equal [["a", []], ["b", []]], anchored(start(Split) { auto_anchor false }.feed(["a"], ["b"]))
  end

  def test_a_failure_keeps_the_emits_that_other_inputs_rely_on
    bolt = start do
      auto_ack false
      def process(tup)
        return (@held ||= []) << tup if tup[0] == "hold"

        emit(["before the ack"])
        ack(@held[0])
        emit(["for another"], anchors: @held[1])
        emit(["lost"])
        raise NotImplementedError
      end
    end
    bolt.feed(["hold"], ["hold"], ["go"])
    assert_equal [["before the ack"], ["for another"]], bolt.values
    assert_equal [[["hold"]], ["go"]], [bolt.acked, failed(bolt)]
  end

  def test_an_error_after_settling_is_still_reported
    bolt = processing do |tup|
      reject(tup, "no good \xFF".b)
      raise "afterwards"
    end.feed(["a"])
    assert_equal [["no good \uFFFD"], []], [bolt.rejected.map(&:error), bolt.failed]
    assert_includes bolt.errors[0], "afterwards"
  end

  def test_values_come_out_as_they_went_in
    values = ["紅樓夢 🌧 \u2028", "\"\\\n\0\\ud800", "\nend\n", 2**70, 1.0, -0.0, 1e300, true, nil, { "a" => [1] }]
    tuples = [values, [], *values.zip, [300.times.reduce([]) { |inner, _| [inner] }]]
    assert_equal tuples.inspect, processing { |tup| emit(tup.values) }.feed(*tuples).values.inspect
  end

  def test_lone_surrogates_in_a_batch_spoil_only_their_own_value
    values = Rainband::Frames.parse('["\ud800abcdefgh", "\ud800\u0041", "\ud83d\ude00", "\udc00", "\ud800"]'.b)
    assert_equal [false, false, true, false, false], values.map(&:valid_encoding?)
    assert_equal "😀", values[2]
  end

  def test_later_changes_do_not_reach_an_emit
    bolt = processing do |_|
      [[+"a"], [["a"]]].each do |values|
        emit(values)
        values[0].clear
      end
    end
    assert_equal [["a"], [["a"]]], bolt.feed([1]).values
  end

  def test_a_bad_emit_fails_only_its_input
    [["cannot emit NaN", [1, Float::NAN]], ["cannot emit Infinity", [{ deep: [Float::INFINITY] }]],
     ["not valid UTF-8", ["\xED\xA0\x80"]], ["not valid UTF-8", [["\xFF".b]]], ["cannot emit a Time", [Time.now]],
     ["a Float as a key", [{ 1.5 => 1 }]], ["nested more than 500", [[].tap { |cycle| cycle << cycle }]],
     ["not String: write emit([value])", "word"], ["max.bytes is 4096", ["x" * 5000]]].each do |cause, bad|
      bolt = processing(conf: { "rainband.message.max.bytes" => 4096 }) { |tup| emit(tup[0] || bad) }
      bolt.feed([["a"]], [nil], [["b"]])
      assert_equal [[["a"], ["b"]], [nil]], [bolt.values, failed(bolt)]
      assert_includes bolt.failed[0].error, cause
    end
  end

  def test_mistakes_are_named
    {
      'no field "vaule": source emits ["value"]' => proc { |tup| tup["vaule"] },
      "expected an input tuple" => proc { |_| emit(["a"], anchors: [1]) },
      "task must be a task id" => proc { |_| emit(["a"], task: "count") },
      "needs a finite number" => proc { |_| metrics.count("hits", "3") },
      "RuntimeError: as Kernel does" => proc { |_| fail "as Kernel does" } # rubocop:disable Style/SignalException
    }.each { |cause, process| assert_includes processing(&process).feed(["a"]).failed[0].error, cause }
  end

  def test_ticks_and_finish_emit_new_records
    bolt = start(Split) do
      def process_tick = emit(["tick"])
      def finish = emit(["lost"]) || raise("no totals")
    end
    assert_match(/no totals/, assert_raises(RuntimeError) { bolt.tick.finish }.message)
    assert_equal [["tick", []]], anchored(bolt)
  end

  def test_declared_config_is_inherited_and_yields_to_the_topology
    parent = Class.new(Rainband::Bolt) { config a: "inherited" }
    bolt = start(parent, conf: { b: "pinned" }) do
      config "b" => "declared"
      def process(_) = emit([conf["a"], conf["b"], context.tasks(:receiver)])
    end
    assert_equal [["inherited", "pinned", [3]]], bolt.feed([1]).values
  end

  def test_logs_metrics_and_task_ids
    bolt = processing do |tup|
      metrics.count(:seen)
      metrics.gauge("last", tup[0])
      log(emit([1], task: tup[0], need_task_ids: true), :warn)
    end.feed([8], [9])
    assert_equal({ "seen" => 2, "last" => 9 }, bolt.metrics)
    assert_equal [[:warn, "[8]"], [:warn, "[9]"]], bolt.logs
  end

  def test_misuse_is_refused
    assert_match(/must define process/, assert_raises(TypeError) { start }.message)
    early = assert_raises(RuntimeError) { start(Split) { def setup(*) = emit(["early"]) } }
    assert_match(/cannot emit from setup or close/, early.message)
    assert_match(/not running/, assert_raises(RuntimeError) { Split.new.emit(["a"]) }.message)
  end
end
# rubocop:enable Lint/NestedMethodDefinition
