# frozen_string_literal: true

require_relative "frames"
require_relative "saved"

module Rainband
  # A hash-like mapping from a bolt's grouping value, or an array of them, to any JSON value.
  # A value may be changed in place until the end of the call that read or stored it, and is then frozen.
  class State
    include Enumerable

    ABSENT = Object.new.freeze
    NO_CALL = "state can be used only while a tuple, tick or finish is handled: not in setup or close"
    NO_STATE = "this bolt has no state: give it `state: true` in the topology"
    private_constant :ABSENT, :NO_CALL, :NO_STATE

    def initialize(given, max_bytes)
      @why_closed = given ? NO_CALL : NO_STATE
      @max_bytes = max_bytes - 64 # less the message around the entries
      @all = {}
      @open = nil # @all, during a call
      @changed = {} # keys that were set, deleted or looked for in vain
      @lent = {} # the values that user code was given copies of
    end

    def [](key)
      key = Saved.key(key) unless key.is_a?(String)
      value = (@open || refuse).fetch(key, ABSENT)
      return value if value.is_a?(Integer)
      return miss(key) if value.equal?(ABSENT)
      return value if @changed.key?(key) || @lent.key?(key)

      @lent[key] = value
      @all[key] = Saved.copy(value)
    end

    def []=(key, value)
      key = Saved.key(key) unless key.is_a?(String)
      (@open || refuse)[key] = value
      @changed[key] = true
    end

    def key?(key)
      key = Saved.key(key) unless key.is_a?(String)
      (@open || refuse).key?(key) || miss(key) || false
    end
    alias include? key?
    alias member? key?

    def fetch(key, default = ABSENT)
      return self[key] if key?(key)
      return yield key if block_given?

      default.equal?(ABSENT) ? raise(KeyError, "key not found: #{key.inspect}") : default
    end

    def delete(key)
      value = self[key]
      @all.delete(key = Saved.key(key))
      @changed[key] = true
      value
    end

    def each
      return to_enum { size } unless block_given?

      keys.each { |key| yield [key, self[key]] if @all.key?(key) }
      self
    end

    def clear = tap { keys.each { delete(_1) } }
    def keys = (@open || refuse).keys
    def values = map(&:last)
    def size = (@open || refuse).size
    def empty? = size.zero?
    def inspect = "#<Rainband::State #{@all.size} keys>"

    # Takes a +state+ or +forget+ message.
    def rainband_apply(message) # :nodoc:
      return message["tuples"].each { |(key)| @all.delete(Saved.key(key)) } if message["command"] == "forget"

      message["tuples"].each { |key, value| @all[key.is_a?(String) ? key.freeze : Saved.key(key)] = value }
    end

    def rainband_open = @open = @all # :nodoc:

    # Ends a call, and returns the messages that report its changes.
    def rainband_close # :nodoc:
      @open = nil
      rows = { "state" => [], "forget" => [] }
      refusals = +""
      (@lent.empty? ? @changed : @lent.merge(@changed)).each_key do |key|
        report(key, rows)
      rescue UnsendableError => e
        refusals << refusal(key, e.message)
      end
      [@changed, @lent].each(&:clear)
      refusals << rows.map { |command, texts| frames(command, texts) }.join
    end

    private

    def refuse = raise(@why_closed)

    def miss(key)
      @changed[key] = true
      nil
    end

    def report(key, rows)
      value = @all.fetch(key) { return rows["forget"] << "[#{Saved.text(key)}]" }
      row = "[#{Saved.text(key)},#{Saved.text(value)}]"
      raise UnsendableError, "#{row.bytesize} bytes is over rainband.message.max.bytes" if row.bytesize > @max_bytes

      Saved.deep_freeze(value) unless value.is_a?(Integer)
      rows["state"] << row if @changed.key?(key) || !value.eql?(@lent[key]) # a read must not put off the key's expiry
    end

    # The messages that fail the call, and have the worker restore a key.
    def refusal(key, why)
      @all.delete(key)
      error = Frames.message("error", msg: Frames.text("cannot save state[#{key.inspect[0, 200]}]: #{why}"))
      name = begin
        Saved.text(key)
      rescue UnsendableError
        "null"
      end
      error + frames("state", ["[#{name},NaN]"])
    end

    def frames(command, rows)
      return "" if rows.empty?

      joined = rows.join(",")
      fits = joined.bytesize <= @max_bytes || rows.size == 1
      return %({"command":"#{command}","tuples":[#{joined}]}#{Frames::TERMINATOR}) if fits

      rows.each_slice((rows.size + 1) / 2).map { |half| frames(command, half) }.join
    end
  end
end
