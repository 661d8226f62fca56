# frozen_string_literal: true

module Rainband
  # A task's place in its topology.
  class Context
    # The handshake's context, with Storm's keys.
    attr_reader :raw

    def initialize(raw)
      @raw = raw
    end

    def task_id = raw["taskid"]
    def component = raw["componentid"]

    # The fields of each stream that this component emits.
    def outputs = raw["stream->outputfields"] ||= {}

    # The fields of each stream of each component that feeds this one.
    def sources = raw["source->stream->fields"] ||= {}

    # The task ids of a component, in order.
    def tasks(name)
      owners = raw["task->component"]
      found = owners.filter_map { |task, owner| task.to_i if owner == name.to_s }.sort
      raise KeyError, "no component #{name.inspect} among #{owners.values.uniq.sort}" if found.empty?

      found
    end

    # This task's place among those of its component, from 0.
    def task_index = tasks(component).index(task_id)
    def task_count = tasks(component).size
  end
end
