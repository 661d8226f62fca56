# frozen_string_literal: true

require_relative "context"
require_relative "metrics"
require_relative "release"
require_relative "values"
require_relative "wire"

module Rainband
  # The life of a child: handshake, calls, close. Subclasses give +role+, +traits+ and +handle+.
  class Runner
    VERSION = 1
    MAX_MESSAGE_BYTES = 64 << 20
    BUFFER_BYTES = 1 << 15 # a few thousand small tuples
    ENTRY_BYTES = 4 # what a buffered tuple costs besides its text
    ERROR_CHARS = 1 << 14

    attr_reader :wire, :conf, :context, :metrics, :max_bytes, :buffer_bytes

    class << self
      # Serves a host on this process's stdio. A fault is reported, and exits with status 1.
      def run_child(component)
        abort "#{$PROGRAM_NAME} is a Rainband component: use `rainband run` or `rainband test`" if $stdin.tty?
        wire = Wire.new(*Stdio.reserve)
        begin
          component.rainband_attach(wire, wire.next_call).live
        rescue *FAULTS => e
          wire.write(Frames.message("error", msg: describe(e)))
          abort describe(e)
        end
      rescue HostGone
        nil
      end

      # An error with the part of its backtrace that is user code.
      def describe(error)
        frames = (error.backtrace || []).reject { |frame| frame.start_with?(__dir__) }.first(100)
        lines = [Frames.text(error.message)[0, ERROR_CHARS], *frames.map { |frame| "\tfrom #{Frames.text(frame)}" }]
        lines << "caused by #{describe(error.cause)}" if error.cause && !error.is_a?(UnsendableError)
        "#{error.class}: #{lines.join("\n")}"
      end
    end

    def initialize(component, wire, handshake)
      @component = component
      @wire = wire
      conf = handshake["conf"]
      @offer = conf["rainband.batch"] or raise "this SDK needs a Rainband worker: the host offered no batches"
      unless @offer["role"] == role
        raise TypeError, "#{component.class} is a #{role}, but the topology lists it under #{@offer['role']}s"
      end

      @max_bytes = conf["rainband.message.max.bytes"]&.to_i || MAX_MESSAGE_BYTES
      @buffer_bytes = [BUFFER_BYTES, @max_bytes / 16].min
      @conf = conf.merge(component.class.config.except(*@offer["pinned"]))
      @context = Context.new(handshake["context"])
      @metrics = Metrics.new
    end

    def live
      start
      begin
        serve
      rescue HostGone
        close
      end
    end

    # Runs the user's setup, and answers the handshake.
    def start
      setup
      batch = { version: VERSION, role: role, sdk: Release.describe_copy, config: @component.class.config, **traits }
      wire.write(JSON.generate({ pid: Process.pid, batch: batch }) + Frames::TERMINATOR)
    end

    def close = @component.close

    private

    def setup = @component.setup(conf, context)

    # Answers calls until HostGone is raised. Kernel#loop would swallow a StopIteration from user code.
    def serve
      while (call = wire.next_call)
        handle(call)
      end
    end

    def overrides?(base, name) = Kernel.instance_method(:method).bind_call(@component, name).owner != base
  end
end
