# frozen_string_literal: true

require_relative "outbox"
require_relative "runner"
require_relative "state"
require_relative "tuple"

module Rainband
  # Answers batch, tick and finish calls, on one thread for each call in flight.
  class BoltRunner < Runner
    attr_reader :progress_secs, :hold_bytes, :state

    def initialize(bolt, wire, handshake)
      super
      @wants_batches = overrides?(Bolt, :process_batch)
      check_handlers
      @state = State.new(@offer["state"], max_bytes)
      @progress_secs = @offer["progress_ms"] / 1000.0
      @outboxes = Array.new(@offer["concurrency"]) { Outbox.new(self) }
      @between_calls = Outbox.new(self)
      @sources = Hash.new { |sources, key| sources[key] = Source.new(*key, context.sources.dig(*key.first(2)) || []) }
      # With several outboxes, an ack through one could overtake an emit that another holds.
      @hold_bytes = bolt.auto_ack? || sole_outbox ? buffer_bytes : 0
    end

    def start
      super
      @serving = true
    end

    def close
      @serving = false
      super
    end

    def check_serving = @serving || raise("a bolt cannot emit from setup or close; see finish")
    def auto_anchor? = @component.auto_anchor?

    # The outbox of every emit, if there is no need to look for it.
    def sole_outbox = (@outboxes.first if @outboxes.size == 1)
    def thread_outbox = Thread.current.thread_variable_get(:rainband_outbox) || @between_calls

    def handle(call, outbox = sole_outbox)
      return state.rainband_apply(call) unless call.key?("call")

      state.rainband_open if @offer["state"]
      return process(call, outbox) if call["command"] == "batch"

      outbox.open(call["call"], Outbox::NO_INPUTS, turn_each: false)
      outbox.close(take_turn(outbox) { call["command"] == "tick" ? @component.process_tick : @component.finish })
    end

    # The messages that report what a call did to the state.
    def state_frames = @offer["state"] ? state.rainband_close : ""

    private

    def role = "bolt"

    def traits
      { concurrent: true, flat: true, finish: overrides?(Bolt, :finish), manual_ack: !@component.auto_ack?,
        state: true, expired: overrides?(Bolt, :process_expired), window: overrides?(Bolt, :process_window) }
    end

    def check_handlers
      name = @component.class
      raise TypeError, "#{name} redefines state: nothing would be saved" if @offer["state"] && overrides?(Bolt, :state)

      needed = @offer["window"] ? %i[process_window] : %i[process process_batch]
      return if needed.any? { |method| overrides?(Bolt, method) }

      raise TypeError, "#{name} must define #{needed.join(' or ')}, as it has #{@offer['window'] ? 'a' : 'no'} `window`"
    end

    def serve
      Thread.new { @outboxes.each { |outbox| outbox.due = true } while sleep(progress_secs / 2) }
      sole_outbox ? super : serve_on_threads
    end

    def serve_on_threads
      endings = Queue.new
      @outboxes.each do |outbox|
        Thread.new do
          Thread.current.thread_variable_set(:rainband_outbox, outbox)
          loop { handle(wire.next_call, outbox) }
        rescue Exception => e # rubocop:disable Lint/RescueException -- raised again in the main thread
          endings << e
        end
      end
      @outboxes.size.times do
        ending = endings.pop
        raise ending unless ending.is_a?(HostGone)
      end
      raise HostGone
    end

    def process(call, outbox)
      flat = call.key?("values")
      rows, first = call.values_at(flat ? "values" : "tuples", "first")
      source = @sources[call.values_at("comp", "stream", "task")]
      outbox.open(call["call"], first...(first + rows.size), turn_each: call.key?("kind") || !@wants_batches)
      if call.key?("kind")
        process_own(call["kind"], rows, first, outbox)
      elsif @wants_batches
        process_whole(flat ? rows.zip : rows, first, source, outbox)
      else
        process_each(rows, flat, first, source, outbox)
      end
      outbox.close
    end

    def process_whole(rows, first, source, outbox)
      take_turn(outbox) { @component.process_batch(Array.new(rows.size) { Tuple.new(rows[_1], first + _1, source) }) }
    end

    # Handles windows or expired keys.
    def process_own(kind, rows, first, outbox)
      rows.each.with_index(first) do |row, id|
        take_turn(outbox) do
          kind == "window" ? @component.process_window(window(id, *row)) : @component.process_expired(*row)
        end
        outbox.end_turn
      end
    end

    def window(id, key, start, stop, runs)
      tuples = runs.flat_map do |*origin, rows|
        source = @sources[origin]
        rows.map { |values| Tuple.new(values, id, source) }
      end
      Window.new(id, key, start, stop, tuples)
    end

    # The hot loop, which a block or one more call would slow down. With +flat+, each row is a bare value.
    def process_each(rows, flat, first, source, outbox)
      bolt = @component
      at = -1
      while (at += 1) < rows.size
        begin
          bolt.process(Tuple.new(flat ? [rows[at]] : rows[at], first + at, source))
        rescue *FAULTS => e
          outbox.fail_turn(Runner.describe(e))
        end
        outbox.ends << outbox.entries.size
        outbox.report_progress if outbox.due
      end
    end

    # Returns the error of a turn that raised, or nil.
    def take_turn(outbox)
      yield
      nil
    rescue *FAULTS => e
      Runner.describe(e).tap { |error| outbox.fail_turn(error) }
    end
  end
end
