# Components that use only Storm's API. The argument names the one to be.
require "./storm"

class Sentences < Storm::Spout
  def open(*)
    @unsent = ["rain on the roof", "flaky"]
    @acks = @failures = 0
  end

  def nextTuple # rubocop:disable Naming/MethodName
    sentence = @unsent.pop or return
    raise "wrong task ids" unless emit([sentence], id: sentence).size == 1
  end

  def ack(_id)
    logWarn("all acked, after #{@failures} failure") if (@acks += 1) == 2
  end

  def fail(id)
    @failures += 1
    emit([id], id: id)
  end
end

class Split < Storm::Bolt
  def process(tup)
    routes = tup.values[0].split.map { |word| [word, emit([word], anchor: tup)] }
    routes.each { |route| emit(route, stream: "routes", anchors: [tup]) }
    ack(tup)
  end
end

# On a tick, passes on each word whose task ids name this task. It fails one word once.
class Check < Storm::Bolt
  def prepare(_conf, context)
    @task = context["taskid"]
    @held = []
    @flaky = ["flaky"]
  end

  def process(tup)
    return @held << tup if tup.stream == "routes"

    settle(@held.pop) while tup.stream == "__tick" && @held.any?
    ack(tup)
  end

  def settle(tup)
    word, tasks = tup.values
    return fail(tup) if @flaky.delete(word)

    emit([tasks == [@task] ? word : "wrong task ids"], anchors: [tup])
    ack(tup)
  end
end

# Looks at an emit's task ids only when it gets the next tuple.
class Late < Storm::Bolt
  def prepare(_conf, context) = @owners = context["task->component"]

  def process(tup)
    earlier = @tasks
    @tasks = emit(tup.values, anchors: [tup])
    logWarn("went to #{@owners[earlier.first.to_s]}") if earlier
    ack(tup)
  end
end

Object.const_get(ARGV[0].capitalize).new.run
