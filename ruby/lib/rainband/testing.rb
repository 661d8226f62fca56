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
    # An hour, so that what a test sees does not depend on how fast it runs.
    PROGRESS_MS = 3_600_000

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

      def initialize(component, offer, conf, tasks)
        @emitted = []
        @logs = []
        @errors = []
        @metrics = {}
        @calls = 0
        conf = conf.transform_keys(&:to_s)
        offer = { **offer, "concurrency" => 1, "progress_ms" => PROGRESS_MS, "pinned" => conf.keys }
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

    # Sets a bolt up and collects what it does. +fields+ names the values of its inputs. +state+ is true, or the
    # entries to start from, for a bolt with state; +window+ is true for a windowed one.
    class BoltTester < Tester
      # +acked+ holds the values of inputs; the others hold a Failure for each.
      attr_reader :acked, :failed, :rejected

      def initialize(bolt, fields: [], conf: {}, tasks: {}, state: false, window: false)
        @fields = fields
        @acked = []
        @failed = []
        @rejected = []
        @inputs = [nil] # by id
        @settled = {}
        @changes = []
        @saved = (state == true ? {} : state.to_h { |key, value| [Saved.key(key), Saved.copy(value)] }) if state
        super(bolt, { "role" => "bolt", "state" => !@saved.nil?, "window" => window }, conf, tasks)
        restore(@saved.keys) if state
      end

      # What is saved of the bolt's state.
      def state = Saved.copy(@saved)

      # Hands the bolt one batch, each argument being the values of a tuple.
      def feed(*tuples, component: "source", stream: "default", fields: @fields)
        return self if tuples.empty?

        (@runner.context.sources[component] ||= {})[stream] ||= fields.map(&:to_s)
        deliver(tuples, comp: component, stream: stream, task: 2)
      end

      # Hands the bolt one window, each argument being the values of a tuple. It may have a key:, start: and end:.
      def feed_window(*tuples, **window)
        (@runner.context.sources["source"] ||= {})["default"] ||= @fields.map(&:to_s)
        row = [*window.values_at(:key, :start, :end), [["source", "default", 2, tuples]]]
        deliver([row], kind: "window", comp: "tested", stream: "", task: 1)
      end

      # Lets a key of the state outlive its +ttl+.
      def expire(key)
        value = @saved.fetch(key = Saved.key(key))
        @saved.delete(key)
        restore([key])
        @traits["expired"] ? deliver([[key, value]], kind: "expired", comp: "tested", stream: "", task: 1) : self
      end

      # These run +process_tick+ and +finish+, and raise if they do.
      def tick = call_and_raise("tick")
      def finish = call_and_raise("finish")

      private

      def call_and_raise(command)
        transact(command)
        @done["error"] ? raise("#{command} failed: #{@done['error']}") : self
      end

      def deliver(tuples, **keys)
        text = "[[#{tuples.map { |values| Values.row(values) }.join('],[')}]]"
        ids = @inputs.size...(@inputs.size + tuples.size)
        @inputs.concat(Frames.parse(text.b))
        if transact("batch", first: ids.begin, tuples: Frames.parse(text.b), **keys)
          acked.concat(settle(ids)) unless @traits["manual_ack"]
        else
          redeliver(settle(ids), tuples.size, keys)
        end
        self
      end

      def redeliver(rest, sent, keys)
        return rest.empty? || deliver(rest, **keys) if rest.size < sent
        return failed << Failure.new(rest.first, @done["error"]) if sent == 1

        rest.each { |values| deliver([values], **keys) } # nobody was named, so each is tried alone
      end

      # Makes a call. As the worker would, undoes it and returns false if the bolt has state and failed.
      def transact(command, **keys)
        emits = emitted.size
        settled = @settled.size
        call(command, **keys)
        changes = @changes.slice!(0..).map { |key, *value| [Saved.key(key), *value] }
        @done["error"] ||= errors.last if changes.any? { |_, value| value.is_a?(Float) && value.nan? }
        return commit(changes) unless @saved && (@done["error"] || @settled.size > settled)

        emitted.slice!(emits..)
        restore(changes.map(&:first))
        false
      end

      def commit(changes) = changes.each { |key, *value| value.empty? ? @saved.delete(key) : @saved[key] = value[0] }

      def restore(keys)
        kept, gone = keys.partition { |key| @saved.key?(key) }
        @runner.handle({ "command" => "state", "tuples" => kept.map { |key| [key, Saved.copy(@saved[key])] } })
        @runner.handle({ "command" => "forget", "tuples" => gone.map { |key| [key] } })
      end

      def settle(ids)
        ids.reject { |id| @settled[id] }.each { |id| @settled[id] = true }.map { |id| @inputs[id] }
      end

      def receive(message)
        case message["command"]
        when "emit" then message["tuples"].zip(anchors_of_each(message)) { record(message, _1, _2, nil) }
        when "state", "forget" then @changes.concat(message["tuples"])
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
    # A resumable one seeks to +position+ first, if that is given.
    class SpoutTester < Tester
      def initialize(spout, conf: {}, tasks: {}, position: nil)
        @pending = [] # each id, and what stands for it
        super(spout, { "role" => "spout", "position" => Saved.copy(position) }.compact, conf, tasks)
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

      # The position that a checkpoint would save now.
      def position = call("position").then { @done["position"] }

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
