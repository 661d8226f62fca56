# frozen_string_literal: true

require_relative "../rainband"

module Rainband
  # Runs a component inside a test, through the code that serves a real worker.
  #
  #   bolt = Rainband::Testing::BoltTester.new(Split.new, fields: ["line"])
  #   bolt.feed(["a b"], ["c"])
  #   assert_equal [["a"], ["b"], ["c"]], bolt.values
  module Testing
    # One tuple, as the next bolt would get it. +anchors+ holds the values of a bolt's inputs; +id+ is a spout's.
    Emitted = Struct.new(:values, :stream, :task, :anchors, :id) # rubocop:disable Lint/StructNewOverride
    # An input that was failed or rejected.
    Failure = Struct.new(:values, :error) # rubocop:disable Lint/StructNewOverride

    TASKS = { 1 => "tested", 2 => "source", 3 => "receiver" }.freeze

    # Stands in for the wire, and hands each message to a block.
    class Loopback
      def initialize(&receiver)
        @receiver = receiver
      end

      def write(frames)
        frames.b.split(Frames::TERMINATOR).each { |text| @receiver.call(Frames.parse(text)) }
        nil
      end

      def ask(frame)
        write(frame)
        [Frames.parse(frame.b.chomp(Frames::TERMINATOR)).fetch("task", TASKS.key("receiver"))]
      end
    end

    # What both testers collect. The component is task 1; +tasks+ adds to TASKS, for one that looks at its context.
    class Tester
      # Each of +logs+ is a level and a message.
      attr_reader :emitted, :logs, :errors, :metrics

      def initialize(component, role, conf, tasks)
        @emitted = []
        @logs = []
        @errors = []
        @metrics = {}
        @calls = 0
        conf = conf.transform_keys(&:to_s)
        offer = { "role" => role, "concurrency" => 1, "progress_ms" => 100, "pinned" => conf.keys }
        owners = TASKS.merge(tasks).transform_keys(&:to_s)
        context = { "taskid" => 1, "componentid" => owners["1"], "task->component" => owners }
        handshake = { "conf" => conf.merge("rainband.batch" => offer), "context" => context }
        @runner = component.rainband_attach(Loopback.new { |message| receive(message) }, handshake)
        @runner.start
      end

      # The values of every tuple emitted on a stream so far.
      def values(stream = "default") = emitted.select { |each| each.stream == stream.to_s }.map(&:values)
      def close = @runner.close

      private

      def call(command, **keys)
        @runner.handle({ command: command, call: @calls += 1, **keys }.transform_keys(&:to_s))
        self
      end

      def receive(message)
        case message["command"]
        when nil then @traits = message["batch"]
        when "done" then @done = message
        when "log" then logs << [LEVELS[message["level"]], message["msg"]]
        when "error" then errors << message["msg"]
        when "metrics" then measure(*message.values_at("name", "kind", "params"))
        end
      end

      def measure(name, kind, value)
        metrics[name] = kind == "counter" ? metrics.fetch(name, 0) + value : value
      end

      def record(emit, values, anchors, id)
        emitted << Emitted.new(values, emit.fetch("stream", "default"), emit["task"], anchors, id)
      end
    end

    # Sets a bolt up and collects what it does. +fields+ names the values of its inputs.
    class BoltTester < Tester
      # +acked+ holds the values of inputs; the others hold a Failure for each.
      attr_reader :acked, :failed, :rejected

      def initialize(bolt, fields: [], conf: {}, tasks: {})
        @fields = fields
        @acked = []
        @failed = []
        @rejected = []
        @inputs = [nil] # by id
        @settled = {}
        super(bolt, "bolt", conf, tasks)
      end

      # Hands the bolt one batch, each argument being the values of a tuple.
      def feed(*tuples, component: "source", stream: "default", fields: @fields)
        return self if tuples.empty?

        (@runner.context.sources[component] ||= {})[stream] ||= fields.map(&:to_s)
        text = "[[#{tuples.map { |values| Values.row(values) }.join('],[')}]]"
        first = @inputs.size
        @inputs.concat(Frames.parse(text.b))
        call("batch", first: first, tuples: Frames.parse(text.b), comp: component, stream: stream, task: 2)
        acked.concat(settle(first...@inputs.size)) unless @traits["manual_ack"]
        self
      end

      # These run +process_tick+ and +finish+, and raise if they do.
      def tick = call_and_raise("tick")
      def finish = call_and_raise("finish")

      private

      def call_and_raise(command)
        call(command).tap { raise "#{command} failed: #{@done['error']}" if @done["error"] }
      end

      def settle(ids)
        ids.reject { |id| @settled[id] }.each { |id| @settled[id] = true }.map { |id| @inputs[id] }
      end

      def receive(message)
        case message["command"]
        when "emit" then message["tuples"].zip(anchors_of_each(message)) { record(message, _1, _2, nil) }
        when "ack" then acked.concat(settle(message["ids"]))
        when "fail" then failed.concat(failures(message))
        when "reject" then rejected.concat(failures(message))
        else super
        end
      end

      def failures(message) = settle(message["ids"]).map { |values| Failure.new(values, message["error"]) }

      def anchors_of_each(emit)
        return [@inputs.values_at(*emit["anchors"])] * emit["tuples"].size unless emit["counts"]

        emit["counts"].each.with_index(emit["first"]).flat_map { |count, id| [[@inputs[id]]] * count }
      end
    end

    # Sets a spout up, activates it, and collects what it does. Its exceptions propagate.
    class SpoutTester < Tester
      def initialize(spout, conf: {}, tasks: {})
        @pending = [] # each id, and what stands for it
        super(spout, "spout", conf, tasks)
        @runner.ids.keep = true
        activate
      end

      # Whether the spout has called +done+.
      def ended? = @runner.ended

      # Asks for tuples until there are +limit+ or the spout has none, and returns their values.
      def pull(limit = 1000)
        start = emitted.size
        while (before = emitted.size) < start + limit
          call("next", max: start + limit - before)
          break if emitted.size == before
        end
        emitted.drop(start).map(&:values)
      end

      def ack(*ids) = call("next", max: 0, acks: ids.map { |id| take(id) })

      # Nothing is replayed for the spout.
      def fail(*ids) = call("next", max: 0, fails: ids.map { |id| take(id) })
      def activate = call("activate")
      def deactivate = call("deactivate")

      private

      def take(id)
        at = @pending.index { |pending, _| pending.eql?(id) }
        raise KeyError, "the spout has no pending record with the id #{id.inspect}" unless at

        @pending.delete_at(at).last
      end

      def receive(message)
        return super unless message["command"] == "emit"

        message["tuples"].zip(message["ids"]) do |values, sent|
          id = @runner.ids.peek(sent)
          @pending << [id, sent]
          record(message, values, [], id) if values.is_a?(Array) # anything else is dead-lettered, and in +errors+
        end
      end
    end
  end
end
