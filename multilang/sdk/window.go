package sdk

import (
	"errors"
	"time"

	"rainband/multilang/component"
)

// Window is the tuples of one window, in order. Anchoring to, failing or rejecting any of them acts
// on the window as a whole.
type Window struct {
	Tuples []Tuple
	// Key is the grouping value, or an array of them. It is null unless the grouping is by fields.
	Key Value
	// Start and End are in UTC. They are zero for a count window.
	Start, End time.Time
}

// WindowProcessor is a bolt that takes windows, in place of Process, when the topology gives it a
// `window`. Emits are anchored to the window.
type WindowProcessor interface {
	ProcessWindow(window Window, out *Output) error
}

// WindowFunc is a [WindowProcessor] that is one function. It may be called concurrently, as a [BoltFunc] may.
type WindowFunc func(window Window, out *Output) error

// ProcessWindow calls f.
func (f WindowFunc) ProcessWindow(window Window, out *Output) error { return f(window, out) }

// Process fails, since it is called only if the bolt has no window.
func (WindowFunc) Process(Tuple, *Output) error {
	return errors.New("this bolt takes only windows: give it a `window` in the topology")
}

// Options declares that f may be called concurrently.
func (WindowFunc) Options() Options { return Options{Concurrent: true} }

func (t *Task) windowOf(whole Tuple) Window {
	window := Window{Key: whole.At(0), Start: timeOf(whole.At(1)), End: timeOf(whole.At(2))}
	for _, run := range component.Tuple(whole.At(3)).Values(nil) {
		parts := component.Tuple(run).Values(nil)
		from := &source{component: Value(parts[0]).Text(), stream: Value(parts[1]).Text(), task: int(Value(parts[2]).Int())}
		from.fields = t.Topology.SourceFields[from.component][from.stream]
		for _, values := range component.Tuple(parts[3]).Values(nil) {
			window.Tuples = append(window.Tuples, from.add(whole.id, values))
		}
	}
	return window
}

func timeOf(milliseconds Value) time.Time {
	if milliseconds.IsNull() {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds.Int()).UTC()
}
