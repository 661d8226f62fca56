# frozen_string_literal: true

module Rainband
  # Where the tuples of one batch came from.
  Source = Struct.new(:component, :stream, :task, :fields) do
    # The position of each field, by its name as a string and as a symbol.
    def positions
      @positions ||= fields.each_with_index.flat_map { |field, at| [[field, at], [field.to_sym, at]] }.to_h
    end
  end

  # The tuples of one window, in order. +key+ is the grouping value, or nil unless the grouping is by fields.
  # +start+ and +end+ are epoch milliseconds, or nil for a count window.
  Window = Struct.new(:id, :key, :start, :end, :tuples)

  # One input. Read it as <tt>tup.values</tt>, <tt>tup["field"]</tt> or <tt>tup[0]</tt>, or match it as a pattern.
  class Tuple
    attr_reader :values, :id

    def initialize(values, id, source)
      @values = values
      @id = id
      @source = source
    end

    def component = @source.component
    def stream = @source.stream
    def task = @source.task
    def fields = @source.fields

    def [](field)
      position = @source.positions[field]
      return @values[position] if position
      return @values.fetch(field) if field.is_a?(Integer)

      raise KeyError, "no field #{field.inspect}: #{component} emits #{fields}"
    end

    def to_h = fields.zip(@values).to_h
    def deconstruct = @values
    def deconstruct_keys(_keys) = to_h.transform_keys(&:to_sym)
    def inspect = "#<Rainband::Tuple #{@values} from #{component}/#{stream}>"
  end
end
