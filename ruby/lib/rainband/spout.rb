# frozen_string_literal: true

require_relative "component"
require_relative "spout_runner"

module Rainband
  # A component that produces tuples. Define +next_tuple+, and call +run+. If a method raises, the child is restarted.
  #
  # Define <tt>fail(id)</tt> to hear of failed records. Without it the worker replays them, and Kernel#fail is intact.
  class Spout < Component
    # Emits what is ready, if anything. There is no need to sleep when nothing is.
    def next_tuple; end

    # Hears that a record was fully processed, or was dead-lettered.
    def ack(id); end

    # Returns any JSON value for the place just past all that was emitted. Define +seek+ too.
    def position; end

    # Resumes from a saved position. This follows +setup+, except on a fresh start.
    def seek(position); end

    # Hears that +next_tuple+ is about to be called, at the start or after a pause.
    def activate; end

    # Hears that +next_tuple+ will not be called for now.
    def deactivate; end

    # Sends an array of values. Any object may be the +id+; without one the tuple is untracked.
    # With +need_task_ids+ this waits for the worker, and returns the tasks that got the tuple.
    def emit(values, id: nil, stream: nil, task: nil, need_task_ids: false)
      runner = rainband_runner
      runner.emit(runner.encode(values), stream, task, id, need_task_ids)
    end

    # Says that there is no more input. +ack+ and +fail+ are still called, and may emit.
    def done
      rainband_runner.ended = true
      nil
    end

    def rainband_attach(wire, handshake) # :nodoc:
      @rainband_runner = SpoutRunner.new(self, wire, handshake)
    end
  end
end
