# frozen_string_literal: true

require_relative "bolt_runner"
require_relative "component"

module Rainband
  # A component that consumes tuples. Define +process+, +process_batch+ or +process_window+, and call +run+.
  class Bolt < Component
    # <tt>auto_ack false</tt> leaves every tuple open until +ack+, +fail+ or +reject+, or until +process+ raises.
    def self.auto_ack(enabled) = define_method(:auto_ack?) { enabled }

    # <tt>auto_anchor false</tt> leaves an emit from +process+ untracked, unless it names its +anchors+.
    def self.auto_anchor(enabled) = define_method(:auto_anchor?) { enabled }

    def auto_ack? = true
    def auto_anchor? = true

    # Handles one tuple. Emits are anchored to it; returning acks it; raising fails it.
    def process(tup); end

    # Handles many tuples, in place of +process+. Emits are anchored to all of them.
    def process_batch(tups); end

    # Handles one window, if the topology gives the bolt a +window+. Emits are anchored to it.
    def process_window(window); end

    # Hears that a key has outlived the state's +ttl+. It is already gone from +state+.
    def process_expired(key, value); end

    # This task's keys, if the topology gives the bolt +state+. It cannot be used in +setup+.
    def state = @rainband_state || rainband_runner.state

    # Runs every topology.tick.tuple.freq.secs.
    def process_tick; end

    # Runs once, when every input has ended.
    def finish; end

    # Sends an array of values. +task+ makes it a direct emit.
    # With +need_task_ids+ this waits for the worker, and returns the tasks that got the tuple.
    def emit(values, stream: nil, anchors: nil, task: nil, need_task_ids: false)
      outbox = @rainband_outbox || rainband_outbox
      outbox.emit(Values.row(values), stream, task, anchors && rainband_ids(anchors), need_task_ids)
    end

    # Acks one tuple or several. With +auto_ack+ this does nothing: returning acks them.
    def ack(tups)
      ids = rainband_ids(tups)
      rainband_outbox.ack(ids) unless auto_ack?
    end

    # Fails one tuple or several, so that their records are replayed. Given anything else, this is Kernel#fail.
    def fail(*args)
      return super unless args.first in Tuple | Enumerable

      rainband_outbox.refuse("fail", rainband_ids(args.first), args.fetch(1, "failed by the bolt"))
    end

    # Dead-letters one tuple or several, without retries.
    def reject(tups, why) = rainband_outbox.refuse("reject", rainband_ids(tups), why)

    # Restarts the clock of some tuples, or of the work in hand, for +secs+ or the usual timeout.
    def extend_deadline(tups = nil, secs: nil)
      unless secs.nil? || (secs.is_a?(Numeric) && secs.positive? && secs.finite?)
        raise ArgumentError, "secs must be a positive number, not #{secs.inspect}"
      end

      rainband_outbox.extend_deadline(tups && rainband_ids(tups), secs&.to_f)
    end

    def rainband_attach(wire, handshake) # :nodoc:
      @rainband_runner = BoltRunner.new(self, wire, handshake)
      @rainband_state = @rainband_runner.state
      @rainband_outbox = @rainband_runner.sole_outbox
      @rainband_runner
    end

    private

    def rainband_outbox = @rainband_outbox || rainband_runner.thread_outbox

    def rainband_ids(tups)
      return [tups.id] if tups in Tuple | Window
      return tups.map(&:id) if tups.is_a?(Enumerable) && tups.all?(Tuple)

      raise TypeError, "expected an input tuple or an array of them, not #{tups.inspect[0, 80]}"
    end
  end
end
