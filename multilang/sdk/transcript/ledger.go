package transcript

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"rainband/multilang/component"
)

// Ledger is a [component.BoltOutput] that follows the fate of each input. Set its fields before use.
type Ledger struct {
	// Record receives the events, one at a time. It must not call the ledger.
	Record func(Event)
	// Outputs gives the fields of each stream. If it is nil, any stream and width is allowed.
	Outputs map[string][]string
	// Receivers gives the tasks that an emit on a stream reaches.
	Receivers func(stream string) []int

	mutex     sync.Mutex
	manualAck bool
	// pending holds the unsettled inputs, and calls what each open call has not yet finished.
	pending map[component.TupleID]bool
	calls   map[component.CallID]*openCall
}

type openCall struct {
	first           component.TupleID
	finished, count int
}

// SetManualAck stops Progress and Done from acking.
func (l *Ledger) SetManualAck(manual bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.manualAck = manual
}

// Begin notes a call that is about to be made, with count tuples from the id first.
func (l *Ledger) Begin(call component.CallID, first component.TupleID, count int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.calls == nil {
		l.calls, l.pending = map[component.CallID]*openCall{}, map[component.TupleID]bool{}
	}
	l.calls[call] = &openCall{first: first, count: count}
	for i := range component.TupleID(count) {
		l.pending[first+i] = true
	}
}

// Open returns how many calls are open and how many inputs are unsettled.
func (l *Ledger) Open() (calls, inputs int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.calls), len(l.pending)
}

// Pending lists the unsettled inputs in order.
func (l *Ledger) Pending() []component.TupleID {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Sorted(maps.Keys(l.pending))
}

// Note records an event that settles nothing.
func (l *Ledger) Note(event Event) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.Record(event)
}

func (l *Ledger) misuse(format string, args ...any) {
	l.Record(Event{Kind: Misuse, Text: fmt.Sprintf(format, args...)})
}

// Emit records each tuple, or fails its anchors if it cannot be sent.
func (l *Ledger) Emit(emission component.Emission, anchoring component.Anchoring) [][]int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var owners []component.TupleID
	for i, count := range anchoring.Counts {
		owners = append(owners, slices.Repeat([]component.TupleID{anchoring.First + component.TupleID(i)}, max(count, 0))...)
	}
	if anchoring.Counts != nil && len(owners) != emission.Tuples.Len() {
		l.misuse("the counts of an emit add up to %d, but it has %d tuples", len(owners), emission.Tuples.Len())
		return make([][]int, emission.Tuples.Len())
	}
	return l.route(emission, func(i int, event Event, problem error) {
		anchors := anchoring.All
		if owners != nil {
			anchors = owners[i : i+1]
		}
		if anchoring.Untracked {
			event.Anchors = []uint64{}
		}
		l.anchor(event, anchors, problem)
	})
}

func (l *Ledger) anchor(event Event, anchors []component.TupleID, problem error) {
	for _, id := range anchors {
		switch {
		case !l.pending[id]:
			l.misuse("the emit %.200s is anchored to input %d, which is not pending", event.Values, id)
		case problem != nil:
			l.settle(Fail, problem.Error(), id)
		default:
			event.Anchors = append(event.Anchors, uint64(id))
		}
	}
	switch {
	case len(anchors) == 0 && problem != nil:
		l.Record(Event{Kind: Reject, Text: problem.Error()})
	case len(anchors) == 0 || len(event.Anchors) > 0:
		l.Record(event)
	}
}

// route calls each with every tuple's event, and with what stops it from being sent, if anything does.
func (l *Ledger) route(emission component.Emission, each func(i int, event Event, problem error)) [][]int {
	stream := cmp.Or(emission.Stream, component.DefaultStream)
	fields, declared := l.Outputs[stream]
	var problems map[int]error
	if declared {
		problems = emission.Tuples.Check(fields)
	}
	tasks := make([][]int, emission.Tuples.Len())
	for i := range tasks {
		values, problem := slices.Clone(emission.Tuples.At(i)), problems[i]
		if l.Outputs != nil && !declared {
			problem = fmt.Errorf("the stream %q is not among the component's outputs", stream)
		}
		if problem != nil {
			problem = fmt.Errorf("cannot emit %.200s: %w", values, problem)
		}
		each(i, Event{Kind: Emit, Values: []byte(values), Stream: stream, Task: emission.Task}, problem)
		if tasks[i] = []int{emission.Task}; emission.Task == 0 {
			tasks[i] = append([]int{}, l.Receivers(stream)...)
		}
	}
	return tasks
}

func (l *Ledger) settle(kind Kind, text string, id component.TupleID) {
	if !l.pending[id] {
		l.misuse("%s of input %d, which is not pending", kind, id)
		return
	}
	delete(l.pending, id)
	l.Record(Event{Kind: kind, Input: uint64(id), Text: text})
}

func (l *Ledger) settleAll(kind Kind, text string, ids []component.TupleID) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, id := range ids {
		l.settle(kind, text, id)
	}
}

// Ack settles inputs.
func (l *Ledger) Ack(ids ...component.TupleID) { l.settleAll(Ack, "", ids) }

// Fail settles inputs.
func (l *Ledger) Fail(cause error, ids ...component.TupleID) { l.settleAll(Fail, cause.Error(), ids) }

// Reject settles inputs.
func (l *Ledger) Reject(cause error, ids ...component.TupleID) {
	l.settleAll(Reject, cause.Error(), ids)
}

// Extend records an extension for each input.
func (l *Ledger) Extend(allow time.Duration, ids ...component.TupleID) {
	for _, id := range ids {
		l.Note(Event{Kind: Extend, Input: uint64(id), Number: allow.Seconds()})
	}
}

// Progress acks the finished inputs, unless acks are manual.
func (l *Ledger) Progress(call component.CallID, count int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if open := l.calls[call]; open == nil || count > open.count && open.count > 0 {
		l.misuse("progress of %d tuples in call %d, which is not open or has fewer", count, call)
	} else {
		l.finish(open, min(count, open.count))
	}
}

func (l *Ledger) finish(call *openCall, count int) {
	for ; call.finished < count; call.finished++ {
		if id := call.first + component.TupleID(call.finished); l.pending[id] && !l.manualAck {
			l.settle(Ack, "", id)
		}
	}
}

// Done closes a call, and acks what is left of it unless acks are manual.
func (l *Ledger) Done(call component.CallID, err error) {
	event := Event{Kind: Done, Call: uint64(call)}
	if err != nil {
		event.Text = err.Error()
	}
	l.close(event)
}

func (l *Ledger) close(done Event) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	open := l.calls[component.CallID(done.Call)]
	if open == nil {
		l.misuse("done for call %d, which is not open", done.Call)
		return
	}
	l.finish(open, open.count)
	delete(l.calls, component.CallID(done.Call))
	l.Record(done)
}

// Flush does nothing, since nothing is buffered.
func (l *Ledger) Flush() {}

// Error records a fault of the component.
func (l *Ledger) Error(err error) { l.Note(Event{Kind: Error, Text: err.Error()}) }

// Crash records the end of the component's life.
func (l *Ledger) Crash(err error) { l.Note(Event{Kind: Crash, Text: err.Error()}) }

// Count records an addition to a counter.
func (l *Ledger) Count(name string, delta float64) {
	l.Note(Event{Kind: Counter, Name: name, Number: delta})
}

// Gauge records the value of a gauge.
func (l *Ledger) Gauge(name string, value float64) {
	l.Note(Event{Kind: Gauge, Name: name, Number: value})
}
