# frozen_string_literal: true

require_relative "frames"

module Rainband
  # Turns a tuple's values into JSON text. This happens inside +emit+, so that later changes to the values have no
  # effect, and a value that cannot be sent raises on the line that emitted it.
  module Values
    MAX_DEPTH = 500
    private_constant :MAX_DEPTH

    class << self
      # The values as a JSON array without its brackets.
      def row(values)
        raise TypeError, "emit takes an array, not #{values.class}: write emit([value])" unless values.is_a?(Array)
        return GENERATOR.generate(values[0]) if values.size == 1 && values[0].is_a?(String) # the commonest tuple

        values.map { |value| encode(value) }.join(",")
      rescue JSON::GeneratorError, EncodingError => e
        raise UnsendableError, "cannot emit text that is not valid UTF-8 (#{Frames.text(e.message)})"
      end

      # Refuses a row that would not fit in a message.
      def check_size(row, max_bytes)
        return if row.bytesize <= max_bytes

        raise UnsendableError,
              "cannot emit a tuple of #{row.bytesize} bytes: rainband.message.max.bytes is #{max_bytes}"
      end

      private

      def encode(value)
        case value
        when String then GENERATOR.generate(value)
        when Integer then value.to_s
        else
          check(value, 1)
          GENERATOR.generate(value)
        end
      end

      # The json gem would send any other object as its +to_s+.
      def check(value, depth)
        raise UnsendableError, "cannot emit values that are nested more than #{MAX_DEPTH} deep" if depth > MAX_DEPTH

        case value
        when String, Integer, Symbol, true, false, nil then nil
        when Float then raise UnsendableError, "cannot emit #{value}: JSON cannot carry it" unless value.finite?
        when Hash then value.each { |key, item| check_pair(key, item, depth) }
        else elements(value).each { |item| check(item, depth + 1) }
        end
      end

      def check_pair(key, item, depth)
        raise UnsendableError, "cannot emit a #{key.class} as a key" unless key in String | Symbol | Integer

        check(item, depth + 1)
      end

      def elements(value)
        Array.try_convert(value) or raise UnsendableError, "cannot emit a #{value.class}: it is not a JSON value"
      end
    end
  end
end
