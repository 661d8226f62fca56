# frozen_string_literal: true

require "monitor"
require_relative "lanes"
require_relative "packer"

module Rainband
  # Buffers a bolt's answer to one call at a time. A call is a series of turns, each one run of user code: a turn for
  # each tuple of a batch, or a single turn for +process_batch+, a tick or +finish+.
  #
  # Only the thread that opened a call sends. Other threads append, or send between calls.
  class Outbox
    NO_INPUTS = (0...0)

    # Set by a timer, to save a clock read for each tuple.
    attr_accessor :due
    # The hot loop does the work of +end_turn+ itself.
    attr_reader :entries, :ends

    def initialize(runner)
      @runner = runner
      @lock = Monitor.new # held to open, close or send
      @entries = []
      @ends = [] # for each finished turn that is not yet reported, the size of @entries at its end
      @bare = true # whether every entry is a bare row
      @size = 0
      @limit = 0 # while @size stays below this, a bare row needs only appending
      @routes = Hash.new { |routes, stream| routes[stream] = {} } # by stream, then by task
      @lanes = Lanes.new(runner.context.raw["stream->target->grouping"])
      @inputs = NO_INPUTS
      @reported = 0
      @due = false
    end

    # Begins a call on a range of inputs, with one turn for each or one for all.
    def open(call, inputs, turn_each:)
      @lock.synchronize do
        flush unless @entries.empty?
        @call = call
        @inputs = inputs
        @turn_each = turn_each
        @owner = Thread.current
        @reported = 0
        @written_at = now
        @limit = inputs == NO_INPUTS ? 0 : @runner.hold_bytes
      end
    end

    def close(error = nil)
      @lock.synchronize do
        @limit = 0
        send_entries(@entries.size, @runner.state_frames + Frames.message("done", call: @call, error: error))
        @call = @turn_each = nil
        @inputs = NO_INPUTS
      end
    end

    # Ends one tuple's turn.
    def end_turn
      @ends << @entries.size
      report_progress if @due
    end

    # Between turns, tells the host how far we are if it has not heard for a while.
    def report_progress
      @due = false
      send_finished if overdue?
    end

    # Adds an emit. With +ask+, sends it and returns the tasks that got it.
    def emit(row, stream, task, anchors, ask)
      unless stream || task || anchors || ask || (@size += row.bytesize) >= @limit
        @entries << row
        return
      end
      @runner.check_serving
      route = @routes[stream][task] ||= Frames.route(stream, task)
      entry = route.empty? && !anchors ? row : Emit.new(row, route, anchors)
      return add(entry, row.bytesize) unless ask || row.bytesize >= @runner.buffer_bytes

      Values.check_size(row, @runner.max_bytes)
      send_alone(entry, ask)
    end

    def ack(ids) = add(Ack.new(ids), ids.size)

    # Adds a fail or a reject.
    def refuse(command, ids, why)
      frame = Frames.message(command, ids: ids, error: Frames.text(why))
      add(Refusal.new(ids, frame), frame.bytesize) unless ids.empty?
    end

    # Asks at once for more time.
    def extend_deadline(ids, secs)
      ids ||= in_hand.to_a
      send_finished if @call && may_send?
      @runner.wire.write(Frames.message("extend", ids: ids, secs: secs)) unless ids.empty?
      nil
    end

    # Drops the unsent emits of a turn that raised, and fails the inputs that it left open.
    def fail_turn(error)
      inputs = in_hand
      turn = (@ends.last || 0)...@entries.size
      kept = survivors(@entries[turn], inputs)
      @entries[turn] = kept
      unsettled = inputs.to_a - (kept.grep(Ack) + kept.grep(Refusal)).flat_map(&:ids)
      return refuse("fail", unsettled, error) unless unsettled.empty?

      @runner.wire.write(Frames.message("error", msg: error)) unless inputs == NO_INPUTS
    end

    private

    # An emit stays if an ack came after it or another input is among its anchors: those inputs will not be replayed
    # to make up for it.
    def survivors(entries, inputs)
      last_ack = entries.rindex { |entry| entry.is_a?(Ack) } || -1
      entries.select.with_index do |entry, at|
        at <= last_ack || entry.is_a?(Refusal) || (entry.is_a?(Emit) && entry.anchors&.any? { !inputs.cover?(_1) })
      end
    end

    def inputs_of(turn) = @turn_each ? (@inputs.begin + turn)..(@inputs.begin + turn) : @inputs
    def in_hand = inputs_of(@reported + @ends.size)
    def may_send? = @call.nil? || @owner == Thread.current
    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    def overdue? = now - @written_at >= @runner.progress_secs

    def add(entry, size)
      @lock.synchronize do
        @bare &&= entry.is_a?(String)
        @entries << entry
        @size += size + Runner::ENTRY_BYTES
        if should_send?
          @ends.last&.positive? ? send_finished : flush # the current turn may yet fail, so its emits wait if they can
        end
      end
      nil
    end

    def should_send?
      @call.nil? || ((@size >= @runner.hold_bytes || (@inputs.equal?(NO_INPUTS) && overdue?)) && may_send?)
    end

    def send_alone(entry, ask)
      @lock.synchronize do
        flush if may_send?
        frame = Packer.new(@lanes, ask).add([entry], anchoring(in_hand)).frames
        ask ? @runner.wire.ask(frame) : @runner.wire.write(frame)
      end
    end

    def flush = send_entries(@entries.size, progress)
    def send_finished = send_entries(@ends.last || 0, progress)

    def progress
      return "" if @call.nil? || (@inputs != NO_INPUTS && @ends.empty?)

      Frames.message("progress", call: @call, count: @reported + @ends.size)
    end

    # Writes the first +count+ entries, which take in every finished turn, and then +last+.
    def send_entries(count, last)
      @lock.synchronize do
        frames = "#{pack(@entries.shift(count)) if count.positive?}#{@runner.metrics.take_frames}#{last}"
        @reported += @ends.size
        @ends.clear
        @size = 0
        @bare ||= @entries.all?(String)
        @runner.wire.write(frames) unless frames.empty?
        @written_at = now
      end
    end

    def pack(entries)
      counts = turn_sizes(entries.size)
      if @bare && @turn_each && @runner.auto_anchor?
        return Packer.counted_frame("", @inputs.begin + @reported, counts, entries, false)
      end
      return Packer.rows_frame(anchoring(@inputs), entries, false) if @bare && !@turn_each && @inputs.size != 1

      pack_turns(entries, counts)
    end

    def pack_turns(entries, counts)
      packer = Packer.new(@lanes, false)
      counts.each.with_index(@reported) do |count, turn|
        packer.add(entries.shift(count), anchoring(inputs_of(turn))) if count.positive?
      end
      packer.frames
    end

    def turn_sizes(total)
      start = 0
      sizes = @ends.map do |stop|
        size = stop - start
        start = stop
        size
      end
      start < total ? sizes << (total - start) : sizes
    end

    def anchoring(inputs)
      return Packer::NEW_RECORD if inputs == NO_INPUTS

      Packer.anchoring(@runner.auto_anchor? ? inputs : [])
    end
  end
end
