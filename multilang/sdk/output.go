package sdk

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"rainband/multilang/protocol"
)

// Output takes what a handler emits and decides. It belongs to that handler's goroutine, and only
// until the handler returns; other goroutines use [Task.Do].
//
// Its methods return no errors. A value that cannot be encoded fails a bolt's handler when it
// returns, and dead-letters a spout's record.
type Output struct {
	*Task

	box     outbox
	scratch []byte
	isSpout bool
	emitted int

	call uint64
	// batch is reused for the tuples of each call.
	batch    []Tuple
	progress alarm
	// inputs is what the running handler was given, and auto the route that anchors to it.
	inputs []Tuple
	auto   route
	// refused says that the running handler has failed or rejected its one input.
	refused bool
	// failure is the running handler's first emit that could not be encoded.
	failure error
	// settled holds the ids that the running handler has acked, failed or rejected.
	settled map[uint64]bool
}

func newOutput(task *Task) *Output {
	return &Output{Task: task, settled: map[uint64]bool{}, progress: alarm{period: task.progressEvery}}
}

// Emit sends one tuple on the default stream. Values are encoded at once, as by [json.Marshal].
// In a bolt it is anchored to the handler's input. In a spout it is untracked: see [Output.WithID].
func (o *Output) Emit(values ...any) { o.emit(&o.auto, nil, values) }

// Emitter emits with other than the defaults. Its methods chain: out.Stream("late").Direct(4).Emit(x).
type Emitter struct {
	out *Output
	to  route
	id  any
}

func (o *Output) emitter() Emitter { return Emitter{out: o, to: o.auto} }

// Stream emits on a named stream.
func (o *Output) Stream(name string) Emitter { return o.emitter().Stream(name) }

// Direct emits to one task of a bolt that has the direct grouping.
func (o *Output) Direct(task int) Emitter { return o.emitter().Direct(task) }

// Anchor emits anchored to these tuples, and no others. With none, the emit is untracked.
func (o *Output) Anchor(tuples ...Tuple) Emitter { return o.emitter().Anchor(tuples...) }

// WithID emits from a spout under an id, so that the tuple is tracked and replayed.
func (o *Output) WithID(id any) Emitter { return o.emitter().WithID(id) }

// EmitForTasks is like Emit, but waits to return the tasks that receive the tuple.
func (o *Output) EmitForTasks(values ...any) []int { return o.emitter().EmitForTasks(values...) }

// Stream is [Output.Stream].
func (e Emitter) Stream(name string) Emitter { e.to.stream = name; return e }

// Direct is [Output.Direct].
func (e Emitter) Direct(task int) Emitter { e.to.task = task; return e }

// Anchor is [Output.Anchor].
func (e Emitter) Anchor(tuples ...Tuple) Emitter { e.to.anchor(tuples); return e }

// WithID is [Output.WithID].
func (e Emitter) WithID(id any) Emitter { e.id = id; return e }

// Emit is [Output.Emit].
func (e Emitter) Emit(values ...any) { e.out.emit(&e.to, e.id, values) }

// EmitForTasks is [Output.EmitForTasks].
func (e Emitter) EmitForTasks(values ...any) []int {
	if e.to.needTasks = true; !e.out.buffer(&e.to, e.id, values) {
		return nil
	}
	return e.out.link.ask(e.out.flush)
}

func (r *route) anchor(tuples []Tuple) {
	if len(tuples) == 1 {
		r.input, r.anchors = tuples[0].id, ""
		return
	}
	list, _ := json.Marshal(idsOf(tuples)) // numbers always encode
	r.input, r.anchors = 0, string(list)
}

func idsOf(tuples []Tuple) []json.RawMessage {
	ids := make([]json.RawMessage, len(tuples))
	for i, tuple := range tuples {
		ids[i] = strconv.AppendUint(nil, tuple.id, 10)
	}
	return ids
}

func (o *Output) emit(to *route, id any, values []any) {
	if !o.buffer(to, id, values) {
		return
	}
	// The handler's failure must not drop an emit that other tuples, to be acked later, count on.
	if o.options.ManualAck && (to.input != o.auto.input || to.anchors != o.auto.anchors) {
		o.box.keep()
	}
	if o.box.count >= maxBufferedTuples || len(o.box.tuples)+len(o.box.ids) >= o.bufferBytes {
		o.flush()
	}
}

// buffer adds a tuple to the outbox, unless the running handler has already failed or does so now.
func (o *Output) buffer(to *route, id any, values []any) bool {
	if o.failure != nil {
		return false
	}
	ids := o.box.ids
	tuples, err := appendTuple(o.box.tuples, values)
	switch {
	case o.isSpout:
		if err != nil {
			tuples = o.describeUnsendable(values, err)
		}
		ids, err = appendValue(ids, id)
		ids = append(ids, ',')
	case id != nil:
		err = errors.New("only a spout's tuples have ids; a bolt's are anchored")
	}
	if o.failure = err; err != nil {
		return false
	}
	tuples = append(tuples, ',')
	o.box.tuples, o.box.ids = tuples, ids
	o.box.add(to)
	o.emitted++
	return true
}

// describeUnsendable appends a string in place of a spout's tuple, which the worker then dead-letters.
// Failing would restart the spout, only to meet the same record again.
func (o *Output) describeUnsendable(values []any, cause error) []byte {
	o.ReportError(cause)
	description := fmt.Sprintf("%v: %v", cause, slices.Clone(values)) // a copy, or every emit would allocate its values
	text, _ := json.Marshal(description)                              // a string always encodes
	return append(o.box.tuples, text...)
}

// Ack acks tuples. It is for bolts with [Options.ManualAck]. After an emit that could
// not be encoded, it fails them instead.
func (o *Output) Ack(tuples ...Tuple) {
	if o.failure != nil {
		o.Fail(o.failure, tuples...)
		return
	}
	o.box.keep()
	o.settle("ack", "", tuples)
}

// Fail fails tuples, so that they are replayed. A handler fails its own input by returning an error.
func (o *Output) Fail(cause error, tuples ...Tuple) { o.refuse("fail", cause, tuples) }

// Reject dead-letters tuples without retries.
func (o *Output) Reject(cause error, tuples ...Tuple) { o.refuse("reject", cause, tuples) }

func (o *Output) refuse(command string, cause error, tuples []Tuple) {
	o.refused = o.refused || slices.ContainsFunc(tuples, func(t Tuple) bool { return t.id == o.auto.input })
	o.settle(command, cause.Error(), tuples)
}

func (o *Output) settle(command, cause string, tuples []Tuple) {
	for _, tuple := range tuples {
		o.settled[tuple.id] = true
	}
	if len(tuples) > 0 {
		o.box.follow(protocol.Reply{Command: command, IDs: idsOf(tuples), Error: cause})
	}
}

// Extend restarts the clocks of tuples, allowing them this long, or the usual timeout if zero.
// It may be called from any goroutine.
func (t *Task) Extend(allow time.Duration, tuples ...Tuple) {
	_ = t.link.send(protocol.Reply{Command: "extend", IDs: idsOf(tuples), Secs: allow.Seconds()})
}

// Extend is [Task.Extend]. Given no tuples, it extends the handler's inputs, or shows that a tick or
// Finish is alive.
func (o *Output) Extend(allow time.Duration, tuples ...Tuple) {
	switch {
	case len(tuples) > 0:
		o.Task.Extend(allow, tuples...)
	case len(o.inputs) > 0:
		o.Task.Extend(allow, o.inputs...)
	case o.call != 0:
		_ = o.link.send(protocol.Reply{Command: "progress", Call: o.call})
	}
}

// attempt runs a handler. If that fails, its unsent emits are dropped and its inputs are failed.
func (o *Output) attempt(inputs []Tuple, handler func() error) error {
	o.inputs, o.auto, o.failure, o.refused = inputs, route{}, nil, false
	if len(inputs) == 1 {
		o.auto.input = inputs[0].id
	} else if len(inputs) > 1 {
		o.auto.anchor(inputs)
	}
	if len(o.settled) > 0 {
		clear(o.settled)
	}
	err := protect(handler)
	if o.failure != nil {
		err = errors.Join(o.failure, err)
	}
	if err != nil || o.refused {
		o.box.drop()
	}
	if err != nil && len(inputs) > 0 {
		unsettled := slices.DeleteFunc(slices.Clone(inputs), func(t Tuple) bool { return o.settled[t.id] })
		if o.settle("fail", err.Error(), unsettled); len(unsettled) == 0 {
			o.ReportError(err)
		}
	}
	o.box.keep()
	return err
}

// flush writes what is buffered, in one go. It blocks while the worker is not reading.
func (o *Output) flush() {
	if !o.isSpout {
		o.box.regroup(o.Topology.Targets)
	}
	if o.scratch = o.box.drain(o.appendMetrics(o.scratch[:0])); len(o.scratch) > 0 {
		o.link.write(o.scratch)
	}
}
