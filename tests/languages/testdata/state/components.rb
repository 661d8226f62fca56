require "rainband"

class Count < Rainband::Bolt
  def process(tup)
    (state[tup.values.first(2)] ||= { "count" => 0 })["count"] += 1
    state[tup.values.first(2)]["bad"] = Float::NAN if tup[:op] == "unsaveable"
    raise "poisoned" if tup[:op] == "poison"
    return if tup[:op] != "die" || File.exist?("died")

    Dir.mkdir("died")
    Process.kill(:KILL, Process.pid)
  end

  def process_expired(key, value) = emit(["expired #{key.join(' ')} #{value['count']}"])
  def finish = state.each { |key, value| emit(["total #{key.join(' ')} #{value['count']}"]) }
end

class Gather < Rainband::Bolt
  def process_window(window)
    emit([[window.key, window.start, window.end, window.tuples.map { _1[:op] }.join].join(" ")])
  end
end

class Rows < Rainband::Spout
  def setup(*)
    @rows = File.readlines("rows.txt").map(&:split)
    @taken = 0
  end

  def next_tuple
    return File.exist?("end") && done if @taken == @rows.size

    word, number, op, time = @rows[@taken]
    emit([word, number.to_i, op, time.to_i], id: @taken += 1)
  end

  def position = @taken
  def seek(position) = @taken = position
end

{ "count" => Count, "gather" => Gather, "rows" => Rows }.fetch(ARGV.first).new.run
