# frozen_string_literal: true

# The program that `rainband check-protocol` checks this SDK with. See docs/conformance.md.
require "rainband"

class OpBolt < Rainband::Bolt
  config "topology.tick.tuple.freq.secs" => 7

  def setup(conf, _context)
    puts "starting"
    raise conf["conformance.refuse"] if conf.key?("conformance.refuse")
  end

  def process(tup) = tup.stream == "single" ? emit(tup.values) : send("op_#{tup['op']}", tup["value"], tup)
  def process_tick = @doom ? raise(@doom) : emit(["tick"])
  def finish = @doom ? raise(@doom) : emit(["finish"])
  def close = warn("closed")

  private

  def op_echo(value, _) = emit([value])
  def op_forward(_, tup) = emit(tup.values, stream: "pair")
  def op_split(value, _) = value.split.each { |word| emit([word]) }
  def op_other(value, _) = emit([value], stream: :other)
  def op_direct(value, _) = emit([value], task: 5)
  def op_unanchored(value, _) = emit([value], anchors: [])
  def op_tasks(value, _) = emit([emit([value], need_task_ids: true).join(",")])
  def op_reject(value, tup) = reject(tup, value)
  def op_nan(*) = ["lost", Float::NAN].each { |value| emit([value]) }
  def op_extend(_, tup) = extend_deadline(tup, secs: 60)
  def op_log(value, _) = log(value, :warn)
  def op_source(_, tup) = emit(["#{tup.component} #{tup.stream} #{tup.task}"])
  def op_context(value, _) = emit(["#{context.component} #{context.task_id} #{conf[value]}"])
  def op_sleep(*) = sleep(0.05)
  def op_doom(value, _) = @doom = value

  def op_fail(value, _)
    emit(["lost"])
    raise value
  end

  def op_metrics(*)
    metrics.count("hits", 3)
    metrics.gauge("depth", 7)
  end

  def op_print(value, _)
    print value
    emit([value])
  end

  def op_wait(value, _)
    sleep 0.005 until File.exist?(value)
    emit(["opened"])
  end

  def op_flood(value, tup)
    20_000.times { emit(["x"]) }
    op_wait(value, tup)
  end
end

class ManualBolt < Rainband::Bolt
  auto_ack false
  auto_anchor false

  def setup(*) = @held = []

  def process(tup)
    case tup
    in ["hold", _] then @held << tup
    in ["drop", why] then fail(tup, why)
    in { op: "release", value: }
      emit([value], anchors: @held)
      ack(@held)
      ack(tup)
      @held.clear
    end
  end
end

class BatchBolt < Rainband::Bolt
  def process_batch(tups)
    emit([tups.map { |tup| tup[:value] }.join("+")])
    tups.each { |tup| raise tup[:value] if tup in { op: "fail" } }
  end
end

class StatefulBolt < Rainband::Bolt
  def process(tup)
    op, key = tup.values
    return state.delete(key) if op == "drop"

    (state[key] ||= []) << "x" unless op == "peek"
    raise "poison" if op == "fail"

    emit([state.fetch(key, ["none"]).join])
  end

  def process_tick = state.each { |_, letters| letters << "t" }
  def process_expired(key, value) = emit(["#{key}:#{value.join}"])
end

class WindowedBolt < Rainband::Bolt
  def process_window(window)
    head = [window.key, window.start, window.end].map { _1 || "-" }
    emit([(head + window.tuples.map { "#{_1.stream}:#{_1[:value]}" }).join(" ")])
    window.tuples.each { |tup| raise tup[:value] if tup[:op] == "fail" }
  end
end

class PlainSpout < Rainband::Spout
  def setup(conf, _context) = @words = conf["conformance.words"].split
  def activate = log("activated")
  def deactivate = log("deactivated")

  def next_tuple
    case word = @words.shift
    when nil then done
    when "idle" then nil
    when "raise" then raise "spout broke"
    when "untracked" then emit([word])
    when "numbered" then emit([word], id: (2**53) + 1)
    when "other" then emit([word], id: word, stream: "other")
    else emit([word], id: word)
    end
  end
end

class ReliableSpout < PlainSpout
  def ack(id) = log("acked #{id}")
  def fail(id) = emit(["again"], id: id)
end

class ResumableSpout < PlainSpout
  def position = (conf["conformance.words"].split.size - @words.size).to_s
  def seek(position) = @words.shift(position.to_i)
end

programs = { "bolt" => OpBolt, "concurrent" => OpBolt, "manual" => ManualBolt, "batch" => BatchBolt,
             "stateful" => StatefulBolt, "windowed" => WindowedBolt, "resumable-spout" => ResumableSpout,
             "spout" => ReliableSpout, "plain-spout" => PlainSpout }
programs.fetch(ARGV.last).new.run unless ARGV.last == "unsupported"
