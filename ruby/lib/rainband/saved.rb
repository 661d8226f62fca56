# frozen_string_literal: true

require_relative "frames"

module Rainband
  # The keys and values that can be saved: those that come back from JSON as they went in.
  module Saved
    MAX_DEPTH = 400 # the protocol allows 500, with the message around it
    private_constant :MAX_DEPTH

    class << self
      # A value as JSON. Raises UnsendableError if it would not come back the same.
      def text(value)
        return value.to_s if value.is_a?(Integer)

        value.instance_of?(String) ? check_string(value) : check(value, 0)
        GENERATOR.generate(value)
      end

      # The one form of all the keys that the worker takes for the same.
      def key(key)
        case key
        when Integer, true, false, nil then key
        when String, Symbol then -key.to_s
        when Float then float_key(key)
        when Array then key.map { key(_1) }.freeze
        when Hash then key.to_h { |name, item| [name.to_s, key(item)] }.freeze
        else raise TypeError, "a state key is the bolt's grouping value, or an array of them, not a #{key.class}"
        end
      end

      def copy(value)
        case value
        when Array then value.map { copy(_1) }
        when Hash then value.transform_values { copy(_1) }
        else value.dup
        end
      end

      def deep_freeze(value)
        value.each { deep_freeze(_1) } if value.is_a?(Array)
        value.each_value { deep_freeze(_1) } if value.is_a?(Hash)
        value.freeze
      end

      private

      def float_key(key)
        raise TypeError, "#{key} cannot be a state key" unless key.finite?

        (key % 1).zero? && key.abs < 2**53 ? key.to_i : key
      end

      def check(value, depth)
        refuse("it contains itself, or is nested over #{MAX_DEPTH} deep") if depth > MAX_DEPTH
        return if value in Integer | true | false | nil

        kind = value.class
        if kind == String then check_string(value)
        elsif kind == Array then value.each { check(_1, depth + 1) }
        elsif kind == Hash then check_hash(value, depth)
        elsif kind == Float then value.finite? or refuse("JSON cannot carry #{value}")
        else
          refuse("a #{kind} would not come back from JSON the same: use a plain array, hash, string or number")
        end
      end

      def check_string(text)
        text.ascii_only? || (text.encoding == Encoding::UTF_8 && text.valid_encoding?) or refuse("text must be UTF-8")
      end

      def check_hash(hash, depth)
        refuse("a hash would come back without its default: use fetch") if hash.default_proc || !hash.default.nil?
        hash.each do |name, item|
          refuse("the hash key #{name.inspect[0, 80]} would come back as a string") unless name.is_a?(String)
          check_string(name)
          check(item, depth + 1)
        end
      end

      def refuse(why) = raise(UnsendableError, why)
    end
  end
end
