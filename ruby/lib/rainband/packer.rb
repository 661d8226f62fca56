# frozen_string_literal: true

module Rainband
  # What a bolt has yet to send is a list of these and of bare rows, which are strings for the default stream.
  Emit = Struct.new(:row, :route, :anchors)
  Ack = Struct.new(:ids)
  Refusal = Struct.new(:ids, :frame)

  # Joins a lane's neighbouring emits that take the same route into one message. Acks wait for the emits around them.
  # An anchoring is the one input that a tuple is anchored to, or else the message's key for its anchors.
  class Packer
    NEW_RECORD = ""
    MAX_GAP = 64 # of inputs without emits inside one message, which each cost a zero

    def self.anchoring(ids) = ids.size == 1 ? ids.first : %("anchors":[#{ids.to_a.join(',')}],)
    def self.rows_frame(keys, rows, ask) = Frames.emit(keys, "[#{rows.join('],[')}]", ask)

    def self.counted_frame(route, first, counts, rows, ask)
      rows_frame(%(#{route}"first":#{first},"counts":#{JSON.generate(counts)},), rows, ask)
    end

    # An emit message that is being built. Its anchoring is that of its last row.
    Message = Struct.new(:route, :anchoring, :counts, :rows)

    def initialize(lanes, ask)
      @lanes = lanes
      @ask = ask
      @frames = +""
      @acks = []
      @open = {} # a message for each lane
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
      @open.each_value { |message| end_emit(message) }.clear
      @frames << Frames.message("ack", ids: @acks) unless @acks.empty?
      @acks.clear
      @frames
    end

    private

    def add_row(row, route, anchoring)
      lane = @lanes[route]
      message = @open[lane]
      unless message&.route == route && (anchoring == message.anchoring || advance(message, anchoring))
        end_emit(message) if message
        message = @open[lane] = Message.new(route, anchoring, [0], [])
      end
      message.counts[-1] += 1
      message.rows << row
    end

    def advance(message, input)
      return false unless input.is_a?(Integer) && message.anchoring.is_a?(Integer)

      gap = input - message.anchoring
      return false unless gap.between?(1, MAX_GAP)

      message.counts.fill(0, message.counts.size, gap)
      message.anchoring = input
    end

    def end_emit(message)
      route, anchoring, counts, rows = *message
      @frames << if anchoring.is_a?(Integer)
                   Packer.counted_frame(route, anchoring + 1 - counts.size, counts, rows, @ask)
                 else
                   Packer.rows_frame(route + anchoring, rows, @ask)
                 end
    end
  end
end
