# frozen_string_literal: true

module Rainband
  # What a bolt has yet to send is a list of these and of bare rows, which are strings for the default stream.
  Emit = Struct.new(:row, :route, :anchors)
  Ack = Struct.new(:ids)
  Refusal = Struct.new(:ids, :frame)

  # Joins neighbouring emits that take the same route into one message. Acks wait for the emits around them.
  # An anchoring is the one input that a tuple is anchored to, or else the message's key for its anchors.
  class Packer
    NEW_RECORD = ""
    MAX_GAP = 64 # of inputs without emits inside one message, which each cost a zero

    def self.anchoring(ids) = ids.size == 1 ? ids.first : %("anchors":[#{ids.to_a.join(',')}],)
    def self.rows_frame(keys, rows, ask) = Frames.emit(keys, "[#{rows.join('],[')}]", ask)

    def self.counted_frame(route, first, counts, rows, ask)
      rows_frame(%(#{route}"first":#{first},"counts":#{JSON.generate(counts)},), rows, ask)
    end

    def initialize(ask)
      @ask = ask
      @frames = +""
      @acks = []
      @rows = [] # of the emit being built, which also has a route, an anchoring and counts
    end

    # Takes the entries of one turn, whose emits are by default anchored in this way.
    def add(entries, anchoring)
      entries.each do |entry|
        case entry
        when String then add_row(entry, "", anchoring)
        when Emit then add_row(entry.row, entry.route, entry.anchors ? Packer.anchoring(entry.anchors) : anchoring)
        when Ack then @acks.concat(entry.ids)
        else frames << entry.frame
        end
      end
      self
    end

    # All the messages so far.
    def frames
      end_emit
      @frames << Frames.message("ack", ids: @acks) unless @acks.empty?
      @acks.clear
      @frames
    end

    private

    def add_row(row, route, anchoring)
      end_emit unless route == @route && (anchoring == @anchoring || advance_to(anchoring))
      if @rows.empty?
        @route = route
        @counts = [0]
      end
      @anchoring = anchoring
      @counts[-1] += 1
      @rows << row
    end

    def advance_to(input)
      return false unless input.is_a?(Integer) && @anchoring.is_a?(Integer)

      gap = input - @anchoring
      gap.between?(1, MAX_GAP) && @counts.fill(0, @counts.size, gap)
    end

    def end_emit
      return if @rows.empty?

      @frames << if @anchoring.is_a?(Integer)
                   Packer.counted_frame(@route, @anchoring + 1 - @counts.size, @counts, @rows, @ask)
                 else
                   Packer.rows_frame(@route + @anchoring, @rows, @ask)
                 end
      @rows = []
    end
  end
end
