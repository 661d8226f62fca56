# frozen_string_literal: true

require "monitor"
require_relative "frames"

module Rainband
  # Framed JSON to and from the host. Any thread may use it: whichever is waiting reads, for itself and the others.
  class Wire
    def initialize(reader, writer)
      @reader = reader
      @writer = writer
      @writing = Monitor.new
      @taking_call = Mutex.new
      @asked = 0
      @lock = Mutex.new # guards the fields below
      @arrived = ConditionVariable.new
      @reading = false
      @calls = []
      @answers = {}
      @answered = 0
    end

    # Writes whole messages. This blocks while the host holds us back.
    def write(frames)
      @writing.synchronize { @writer.write(frames) }
      nil
    rescue Errno::EPIPE
      raise HostGone
    end

    # Writes an emit of one tuple that asks for task ids, and returns them.
    def ask(frame)
      ticket = @writing.synchronize do
        write(frame)
        @asked += 1
      end
      read_until { @answers.key?(ticket) }
      @lock.synchronize { @answers.delete(ticket) }
    end

    # Waits for the handshake or a call.
    def next_call
      @taking_call.synchronize do
        read_until { !@calls.empty? }
        @lock.synchronize { @calls.shift }
      end
    end

    private

    def read_until
      loop do
        @lock.synchronize do
          @arrived.wait(@lock) while @reading && !yield
          return if yield

          @reading = true
        end
        read_one
      end
    end

    def read_one
      line = @reader.gets("\n")
      raise HostGone unless @reader.gets("\n") # the line "end"

      message = Frames.parse(line)
    ensure
      @lock.synchronize do
        file(message) if message
        @reading = false
        @arrived.broadcast
      end
    end

    def file(message)
      return @calls << message unless message["command"] == "task_ids"

      @answers[@answered += 1] = message["tasks"].first || []
    end
  end
end
