# frozen_string_literal: true

require "json"

module Rainband
  # Shared, since making one takes longer than most values do. With no limit on nesting it keeps nothing of a value.
  GENERATOR = JSON::State.new(max_nesting: false)
  private_constant :GENERATOR

  # The text of messages.
  module Frames
    TERMINATOR = "\nend\n"
    ESCAPE = /\\(?:ud[89ab]\h\h\\ud[c-f]\h\h|u(?<lone>d[89a-f]\h\h)|\\)/i
    SURROGATE = /\\u[dD][89a-fA-F]/
    private_constant :ESCAPE, :SURROGATE

    class << self
      # One message, without the keys that are nil.
      def message(command, **keys) = JSON.generate({ command: command, **keys.compact }) << TERMINATOR

      # An emit, from JSON text: its keys, each ending in a comma, and its tuples.
      def emit(keys, tuples, ask)
        %({"command":"emit",#{'"need_task_ids":true,' if ask}#{keys}"tuples":[#{tuples}]}#{TERMINATOR})
      end

      # The keys that send an emit to a stream or a task.
      def route(stream, task)
        raise TypeError, "stream must be a name, not #{stream.inspect}" unless stream in nil | String | Symbol
        raise TypeError, "task must be a task id, not #{task.inspect}" unless task.nil? || task_id?(task)

        "#{%("stream":#{JSON.generate(stream.to_s)},) if stream}#{%("task":#{task},) if task}"
      end

      # Any object as valid UTF-8, for a log or an error.
      def text(object)
        string = object.to_s
        return string.dup.force_encoding(Encoding::UTF_8).scrub if string.encoding == Encoding::BINARY

        string.encode(Encoding::UTF_8, invalid: :replace, undef: :replace)
      end

      # Reads a message from its bytes.
      def parse(line)
        line = unescape_lone_surrogates(line) if line.include?("\\u") && SURROGATE.match?(line)
        JSON.parse(line.force_encoding(Encoding::UTF_8), max_nesting: false, allow_nan: true)
      end

      private

      def task_id?(task) = task.is_a?(Integer) && task.positive?

      # The json gem garbles these, or gives up on the batch. As invalid bytes they fail only an emit that holds them.
      def unescape_lone_surrogates(line)
        line.gsub(ESCAPE) { |escape| (lone = Regexp.last_match(:lone)) ? [lone.hex].pack("U").b : escape }
      end
    end
  end
end
