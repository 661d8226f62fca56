# frozen_string_literal: true

module Rainband
  # A component's own counters and gauges. They are collected between writes, so counting every tuple costs no message.
  class Metrics
    def initialize
      @lock = Mutex.new
      @counters = Hash.new(0)
      @gauges = {}
    end

    def count(name, amount = 1)
      amount = checked(name, amount)
      @lock.synchronize { @counters[name] += amount }
      nil
    end

    def gauge(name, value)
      value = checked(name, value)
      @lock.synchronize { @gauges[name] = value }
      nil
    end

    # Returns the messages for what was recorded, and forgets it.
    def take_frames
      return "" if @counters.empty? && @gauges.empty?

      @lock.synchronize { take(@counters, "counter") + take(@gauges, "gauge") }
    end

    private

    def take(values, kind)
      frames = values.map { |name, num| Frames.message("metrics", name: Frames.text(name), params: num, kind: kind) }
      values.clear
      frames.join
    end

    def checked(name, value)
      return value.to_f if value.is_a?(Numeric) && value.to_f.finite?

      raise ArgumentError, "metric #{name} needs a finite number, not #{value.inspect}"
    end
  end
end
