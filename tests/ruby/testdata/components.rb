# The components of tests/sdkcases. The argument names the one to be.
require "rainband"

puts "printed on loading"

class Forward < Rainband::Bolt
  def process(tup) = emit(tup.values)
end

class Noisy < Rainband::Bolt
  def process(tup)
    puts "printed 雨\nend"
    IO.new(1, autoclose: false).syswrite("written to descriptor 1\nend\n")
    system("echo", "from a subprocess", exception: true)
    emit(["#{tup[:line]}, and stdin held #{`cat`.bytesize} bytes"])
  end
end

class Parse < Rainband::Bolt
  def process(tup) = emit([JSON.parse(tup[:line])])
end

class Spoil < Rainband::Bolt
  BAD = { "nan" => [Float::NAN], "surrogate" => ["\xED\xA0\x80"], "object" => [Object.new], "bare" => "word" }.freeze

  def process(tup)
    emit(tup.values)
    emit(BAD[tup[:line]]) if BAD.key?(tup[:line])
  end
end

class Numbers < Rainband::Spout
  def setup(*)
    @numbers = Array.new(30) { |number| [Object.new, number] }.to_h
    @unsent = @numbers.keys
    @failed = []
  end

  def next_tuple = (id = @unsent.shift) ? emit([@numbers[id]], id: id) : done
  def ack(id) = @numbers.delete(id)
  def close = puts("acked #{30 - @numbers.size}, failed #{@failed.sort}")

  def fail(id)
    @failed << @numbers.fetch(id)
    emit([@numbers[id]], id: id)
  end
end

class SpoiltNumbers < Rainband::Spout
  def next_tuple
    [0, Float::NAN, 2].each_with_index { |value, number| emit([value], id: number) }
    done
  end
end

# No call returns until four are in flight.
class Overlap < Rainband::Bolt
  def setup(*)
    @arrived = []
    @gate = Queue.new
  end

  def process(tup)
    @gate.close if @arrived.push(tup).size >= 4
    @gate.pop
    emit(tup.values, need_task_ids: true) => [Integer]
  end
end

class Picky < Rainband::Bolt
  def setup(*) = @unlucky = 0.step(29, 7).to_a
  def process(tup) = @unlucky.delete(tup[0]) ? raise("not this time") : emit(tup.values)
end

class Gather < Rainband::Bolt
  config "topology.tick.tuple.freq.secs" => 0.05
  auto_ack false

  def setup(*) = @held = []
  def process(tup) = @held << tup

  def process_tick
    while (tup = @held.shift)
      emit([tup[:line].to_i], anchors: tup)
      ack(tup)
    end
  end
end

class Deal < Rainband::Bolt
  def process(tup)
    task = context.tasks(:receiver)[tup[:value] % 3]
    emit([tup[:value], task], stream: :dealt, task: task, need_task_ids: true) => [^task]
  end
end

class Receive < Rainband::Bolt
  def process(tup)
    tup => { value:, task: }
    raise "misdealt" unless [task, value % 3, tup.stream] == [context.task_id, context.task_index, "dealt"]

    emit([value])
  end
end

class Refuse < Forward
  def setup(*) = raise(IOError, "no database")
end

Object.const_get(ARGV[0].split("-").map(&:capitalize).join).new.run
