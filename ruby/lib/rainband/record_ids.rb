# frozen_string_literal: true

module Rainband
  # A spout's ids. Integers and plain strings travel as they are. Any other id waits here, behind a handle.
  class RecordIds
    # False if no id will come back, so that holding one would leak it.
    attr_writer :keep

    def initialize(keep:)
      @keep = keep
      @life = Random.urandom(4).unpack1("H*") # keeps these handles apart from an earlier child's
      @issued = 0
      @held = {}
    end

    # The JSON value that stands for an id.
    def stand_in(id)
      return id if id.nil? || id.is_a?(Integer)
      return -id if id.instance_of?(String) && id.encoding == Encoding::UTF_8 && id.valid_encoding?

      handle = "#{@life}-#{@issued += 1}"
      @held[handle] = id if @keep
      [handle]
    end

    # The id that a value stands for.
    def peek(sent) = sent.is_a?(Array) ? @held[sent.first] : sent

    # Yields the id that each of these values stands for, and forgets it.
    def deliver(sent_ids)
      sent_ids&.each do |sent|
        id = sent.is_a?(Array) ? @held.delete(sent.first) : sent
        yield id unless id.nil?
      end
    end
  end
end
