# frozen_string_literal: true

require_relative "record_ids"
require_relative "runner"
require_relative "saved"

module Rainband
  # Answers next, activate and deactivate calls. Any thread may emit.
  class SpoutRunner < Runner
    TURN_SECS = 0.005
    # Neighbouring tuples that take the same route.
    Run = Struct.new(:route, :tuples, :ids) do
      def frame(ask) = Frames.emit(%(#{route}"ids":#{JSON.generate(ids)},), tuples.join(","), ask)
    end

    attr_accessor :ended
    attr_reader :ids

    def initialize(spout, wire, handshake)
      super
      raise TypeError, "#{spout.class} must define next_tuple" unless overrides?(Spout, :next_tuple)

      @resumable = overrides?(Spout, :position)
      raise TypeError, "#{spout.class} must define both position and seek" if @resumable != overrides?(Spout, :seek)

      @hears_fails = spout.respond_to?(:fail)
      @hears_acks = @hears_fails || overrides?(Spout, :ack) # acks also release the ids that were held for +fail+
      @ids = RecordIds.new(keep: @hears_acks)
      @ended = false
      @retrying = false # since a +fail+, which may have left a record for +next_tuple+
      @lock = Mutex.new # guards the fields below
      @runs = []
      @size = 0
      @emitted = 0
    end

    def start
      super
      @answered_handshake = true
    end

    def handle(call)
      case call["command"]
      when "position" then return report_position(call["call"])
      when "activate" then @component.activate
      when "deactivate" then @component.deactivate
      else
        ids.deliver(call["acks"]) { |id| @component.ack(id) }
        ids.deliver(call["fails"]) { |id| @component.fail(id) if @hears_fails }
        @retrying ||= !Array(call["fails"]).empty?
        ask_for_tuples(call["max"])
      end
      @lock.synchronize { flush(Frames.message("done", call: call["call"], end: exhausted? || nil)) }
    end

    # The JSON text of a tuple.
    def encode(values)
      row = Values.row(values)
      Values.check_size(row, max_bytes)
      "[#{row}]"
    rescue UnsendableError => e
      # Raising would restart the spout, only to meet the same record again. A description is no tuple, so the worker
      # dead-letters it in the record's place.
      wire.write(Frames.message("error", msg: Runner.describe(e)))
      JSON.generate(Frames.text("#{e.message}: #{values.inspect}")[0, buffer_bytes])
    end

    # Buffers an encoded tuple. With +ask+, sends it and returns the tasks that got it.
    def emit(text, stream, task, id, ask)
      route = stream || task ? Frames.route(stream, task) : ""
      raise "a spout cannot ask for task ids in setup" if ask && !@answered_handshake

      @lock.synchronize do
        flush if (ask || @size + text.bytesize >= buffer_bytes) && @answered_handshake
        add(route, text, ids.stand_in(id))
        wire.ask(@runs.pop.frame(true)) if ask
      end
    end

    private

    def role = "spout"
    def exhausted? = ended && !@retrying
    def traits = { ack: @hears_acks, fail: @hears_fails, resumable: @resumable }

    def setup
      super
      @component.seek(@offer["position"]) if @resumable && @offer.key?("position")
    end

    def report_position(call)
      done = %({"command":"done","call":#{call},"position":#{Saved.text(@component.position)}}#{Frames::TERMINATOR})
      @lock.synchronize { flush(done) }
    rescue UnsendableError => e
      raise UnsendableError, "cannot save the position: #{e.message}"
    end

    def add(route, text, id)
      run = @runs.last
      @runs << (run = Run.new(route, [], [])) unless run&.route == route
      run.tuples << text
      run.ids << id
      @size += text.bytesize + ENTRY_BYTES
      @emitted += 1
    end

    def flush(last = "")
      wire.write("#{@runs.map { |run| run.frame(false) }.join}#{metrics.take_frames}#{last}")
      @runs.clear
      @size = 0
    end

    def ask_for_tuples(wanted)
      enough = @emitted + wanted
      deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + TURN_SECS
      while (before = @emitted) < enough && !exhausted?
        @component.next_tuple
        @retrying &&= @emitted > before
        break if @emitted == before || Process.clock_gettime(Process::CLOCK_MONOTONIC) >= deadline
      end
    end
  end
end
