# frozen_string_literal: true

require_relative "runner"

module Rainband
  # What spouts and bolts have in common. A subclass's +initialize+ need not call +super+.
  # Our own names start with "rainband", to stay clear of a subclass's.
  class Component
    # Declares configuration, and returns all that this class and its parents declare.
    # The component's own in the topology file wins.
    def self.config(values = {})
      @rainband_config = (@rainband_config || {}).merge(values.transform_keys(&:to_s))
      self == Component ? @rainband_config : superclass.config.merge(@rainband_config)
    end

    # Prepares, once, before any tuple.
    def setup(conf, context); end

    # Cleans up, on an orderly stop. It is too late to emit.
    def close; end

    def conf = rainband_runner.conf
    def context = rainband_runner.context
    def metrics = rainband_runner.metrics

    # Writes to the worker's log, under this component's name.
    def log(message, level = :info)
      number = LEVELS.index(level) or raise ArgumentError, "level must be one of #{LEVELS}, not #{level.inspect}"
      rainband_runner.wire.write(Frames.message("log", msg: Frames.text(message), level: number))
      nil
    end

    # Records an error of this component. It fails no tuple.
    def report_error(error)
      rainband_runner.wire.write(Frames.message("error", msg: Frames.text(error)))
      nil
    end

    # Serves the worker until it stops this task.
    def run = Runner.run_child(self)

    private

    def rainband_runner
      @rainband_runner or raise "#{self.class} is not running: call run, or test it with rainband/testing"
    end
  end
end
