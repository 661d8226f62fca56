# frozen_string_literal: true

require_relative "storm_adapters"

# Storm's multilang API, for components that require "storm".
# rubocop:disable Naming/MethodName -- the names are Storm's
module Storm
  # What a spout or a bolt may call.
  module Protocol
    NO_OPTIONS = {}.freeze

    class << self
      # The adapter of this process's one component.
      attr_accessor :running
    end

    # Takes +stream+, +direct_task+, and +anchors+, +anchor+ or +id+. Returns the tasks that get the tuple.
    def emit(values, options = NO_OPTIONS) = Protocol.running.storm_emit(values, options)
    alias emit_bolt emit
    alias emit_spout emit

    def ack(tuple) = Protocol.running.storm_ack(tuple)
    def fail(tuple) = Protocol.running.storm_fail(tuple)
    def reportError(message) = Protocol.running.report_error(message)

    # Shows that a long piece of work is still going.
    def sync = (Protocol.running.extend_deadline if Protocol.running.is_a?(Rainband::Bolt))

    # Logs at a level from 0, trace, to 4, error.
    def log(message, level = 2)
      Protocol.running ? Protocol.running.log(message, Rainband::LEVELS.fetch(level, :info)) : warn(message)
    end

    Rainband::LEVELS.each_with_index do |name, level|
      define_method("log#{name.capitalize}") { |message| log(message, level) }
    end
  end

  # One input, or a tick.
  class Tuple
    attr_accessor :id, :component, :stream, :task, :values

    def initialize(id, component, stream, task, values)
      @id = id
      @component = component
      @stream = stream
      @task = task
      @values = values
    end

    # The batched protocol sends no heartbeats.
    def is_heartbeat = stream == "__heartbeat" # rubocop:disable Naming/PredicateName
  end

  # A bolt that anchors, acks and fails by hand.
  class Bolt
    include Protocol

    def prepare(conf, context); end
    def process(tuple); end
    def run = (Protocol.running = Rainband::StormAdapters::Bolt.new(self)).run
  end

  # A spout. Unless it defines +fail+, the worker replays its failed tuples.
  class Spout
    include Protocol

    def open(conf, context); end
    def activate; end
    def deactivate; end
    def nextTuple; end
    def ack(id); end
    def fail(id); end
    def run = (Protocol.running = Rainband::StormAdapters::Spout.new(self)).run
  end
end
# rubocop:enable Naming/MethodName
