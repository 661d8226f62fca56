require "./journal"
require "./storm"

class Obedient < Storm::Bolt
  include Journal

  def prepare(conf, context)
    @context = context
    @held = []
    note("handshake", { conf: conf, context: context })
  end

  def process(tup)
    return tick(tup) if tup.stream == "__tick"

    action, value = tup.values
    note("got", [tup.component, tup.stream, value])
    return self.fail(tup) if action == "fail"
    return @held << tup if action == "hold"

    act(tup, action, value)
    ack(tup)
  end

  def tick(tup)
    note("tick", [tup.component, tup.task, tup.values])
    [*@held, tup].each { |held| ack(held) }
    @held.clear
  end

  def act(tup, action, value)
    case action
    when "default", "side" then note("sent to", emit(value, stream: action, anchor: tup))
    when "unanchored" then emit(value)
    when "direct" then emit(value, stream: "direct", anchor: tup, direct_task: highest_task("second"))
    when "print" then puts value
    when "log" then logWarn(value)
    when "error" then reportError(value)
    when "raise" then raise value
    end
  end
end

Obedient.new.run
