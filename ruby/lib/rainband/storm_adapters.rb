# frozen_string_literal: true

require_relative "../rainband"

module Rainband
  # What stands between a Storm component and the SDK.
  module StormAdapters
    # Storm's +emit+ returns task ids, which cost a round trip and which few callers look at. This holds an emit
    # until its turn ends, and acts as the array of its task ids if it is used before then.
    class HeldEmit
      def initialize(adapter, text, stream, task, link)
        @adapter = adapter
        @text = text
        @stream = stream
        @task = task
        @link = link
      end

      def deliver(ask)
        @tasks = @adapter.deliver(@text, @stream, @task, @link, ask)
      end

      def to_ary = @tasks || (@adapter.fetch_task_ids && @tasks) || @adapter.missed_task_ids
      def ==(other) = to_ary == other
      def is_a?(type) = super || Array <= type
      def to_s = to_ary.to_s
      def inspect = to_ary.inspect
      def to_json(*args) = to_ary.to_json(*args)
      def respond_to_missing?(name, _private) = Array.method_defined?(name)
      def method_missing(name, ...) = Array.method_defined?(name) ? to_ary.public_send(name, ...) : super
    end

    # Holds the emits of one turn of user code, and the acks and fails that follow them.
    module Holding
      MAX_HELD = 1000

      def take_turn
        @in_turn = Thread.current
        yield
      ensure
        @in_turn = nil
        release(false)
      end

      # +link+ is a bolt's anchors or a spout's id.
      def submit(text, stream, task, link)
        return deliver(text, stream, task, link, !task) if @eager || @in_turn != Thread.current

        release(false) if @held.size >= MAX_HELD
        @held << (emit = HeldEmit.new(self, text, stream, task, link))
        emit unless task
      end

      def after_held(&step) = @in_turn == Thread.current && !@held.empty? ? @held << step : yield

      def fetch_task_ids
        @eager = true # it has shown that it uses them
        @in_turn == Thread.current && release(true)
      end

      def missed_task_ids
        raise "these task ids were first used after their emit had gone; from now on every emit fetches them"
      end

      private

      def release(ask)
        while (step = @held.shift)
          step.is_a?(Proc) ? step.call : step.deliver(ask)
        end
        true
      end
    end

    # Runs a Storm::Bolt.
    class Bolt < Rainband::Bolt
      include Holding

      TICK_ID = "tick"

      auto_ack false

      def initialize(user)
        super()
        @user = user
        @held = []
      end

      def setup(conf, context)
        raise "Storm's API handles one tuple at a time: use tasks, not concurrency" unless @rainband_outbox

        @user.prepare(conf, context.raw)
      end

      def process(tup)
        @tuple = Storm::Tuple.new(tup.id.to_s, tup.component, tup.stream, tup.task, tup.values)
        take_turn { @user.process(@tuple) }
      end

      def process_tick
        @tuple = nil
        tick = Storm::Tuple.new(TICK_ID, "__system", "__tick", -1, [conf["topology.tick.tuple.freq.secs"]])
        take_turn { @user.process(tick) }
      end

      def storm_emit(values, options)
        anchors = anchor_ids(options[:anchors] || options[:anchor])
        submit(Values.row(values), options[:stream], options[:direct_task], anchors)
      end

      def storm_ack(tuple)
        after_held { @rainband_outbox.ack([tuple.id.to_i]) } unless tuple.id == TICK_ID
      end

      def storm_fail(tuple)
        after_held { @rainband_outbox.refuse("fail", [tuple.id.to_i], "failed by the bolt") } unless tuple.id == TICK_ID
      end

      def deliver(row, stream, task, anchors, ask) = @rainband_outbox.emit(row, stream, task, anchors, ask)

      private

      # The ids to anchor to, or nil for the SDK's own choice: the tuple in hand.
      def anchor_ids(anchors)
        anchors = [*anchors]
        return if anchors.size == 1 && anchors[0].equal?(@tuple) && @in_turn == Thread.current

        anchors.filter_map { |tuple| tuple.id.to_i unless tuple.id == TICK_ID }
      end
    end

    # Runs a Storm::Spout.
    class Spout < Rainband::Spout
      include Holding

      def initialize(user)
        super()
        @user = user
        @held = []
        %i[ack fail activate deactivate].each do |hook|
          next if user.method(hook).owner == Storm::Spout

          define_singleton_method(hook) { |*id| take_turn { user.public_send(hook, *id) } }
        end
      end

      def setup(conf, context) = take_turn { @user.open(conf, context.raw) }
      def next_tuple = take_turn { @user.nextTuple }

      def storm_emit(values, options)
        submit(rainband_runner.encode(values), options[:stream], options[:direct_task], options[:id])
      end

      def deliver(text, stream, task, id, ask) = rainband_runner.emit(text, stream, task, id, ask)
    end
  end
end
