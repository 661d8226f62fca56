package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"rainband/multilang/protocol"
)

// Task tells a component where it runs, and reports to its worker. Its methods may be called from
// any goroutine.
type Task struct {
	// ID is this task's number in the topology, and Component the id of its component.
	ID        int
	Component string
	// Conf is the component's configuration. Decode or convert its values as those of a tuple.
	Conf map[string]Value
	// Topology describes the tasks, streams and groupings around this one.
	Topology protocol.Context

	link          *link
	concurrency   int
	bufferBytes   int
	progressEvery time.Duration
	// working is shared by the calls in progress, and held alone by Do.
	working sync.RWMutex
	options Options
	// state is nil unless the topology gives the bolt state.
	state *stateCopy
	// position is where a spout is to resume, or nil.
	position Value

	measuring sync.Mutex
	metrics   map[metric]float64
}

type metric struct{ name, kind string }

// Context ends when the worker tells the component to stop.
func (t *Task) Context() context.Context { return t.link.ctx }

// TasksOf lists the tasks of a component in ascending order, for direct emits.
func (t *Task) TasksOf(component string) []int {
	var tasks []int
	for task, owner := range t.Topology.Components {
		if owner == component {
			tasks = append(tasks, task)
		}
	}
	slices.Sort(tasks)
	return tasks
}

// Share returns this task's place, from 0, among the count tasks of its component. Spouts use it
// to divide their input.
func (t *Task) Share() (index, count int) {
	tasks := t.TasksOf(t.Component)
	return slices.Index(tasks, t.ID), len(tasks)
}

// Logf writes to the worker's log.
func (t *Task) Logf(level slog.Level, format string, args ...any) {
	const info, step = 2, int(slog.LevelWarn - slog.LevelInfo)
	number := min(max(info+int(level)/step, 0), 4)
	_ = t.link.send(protocol.Reply{Command: "log", Msg: fmt.Sprintf(format, args...), Level: number})
}

// ReportError records an error of the component. It fails no tuple.
func (t *Task) ReportError(err error) {
	_ = t.link.send(protocol.Reply{Command: "error", Msg: err.Error()})
}

// Count adds to a counter.
func (t *Task) Count(name string, delta float64) { t.measure(metric{name, "counter"}, delta) }

// Gauge sets a gauge.
func (t *Task) Gauge(name string, value float64) { t.measure(metric{name, "gauge"}, value) }

func (t *Task) measure(which metric, value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		t.ReportError(fmt.Errorf("the %s %q cannot take the value %v", which.kind, which.name, value))
		return
	}
	t.measuring.Lock()
	defer t.measuring.Unlock()
	if which.kind == "counter" {
		value += t.metrics[which]
	}
	t.metrics[which] = value
}

// appendMetrics adds messages for what was measured since it was last called.
func (t *Task) appendMetrics(into []byte) []byte {
	t.measuring.Lock()
	defer t.measuring.Unlock()
	for which, value := range t.metrics {
		into = appendMessage(into, protocol.Reply{Command: "metrics", Name: which.name, Kind: which.kind, Params: value})
	}
	clear(t.metrics)
	return into
}

// Do lets a bolt's own goroutine emit, ack and fail. It runs work while no handler is running, so
// a handler must not call it. If work fails, its emits are dropped and the error is returned.
func (t *Task) Do(work func(out *Output) error) error {
	t.working.Lock()
	defer t.working.Unlock()
	out := newOutput(t)
	err := out.attempt(nil, func() error { return work(out) })
	out.flush()
	return err
}

// greet reads the handshake.
func greet(l *link, role string) (*Task, error) {
	frame, err := l.reader.Next()
	if err != nil {
		return nil, fmt.Errorf("no handshake on stdin (start this program with `rainband run` or `rainband test`): %w", err)
	}
	var hello struct {
		Conf    map[string]Value `json:"conf"`
		Context protocol.Context `json:"context"`
	}
	if err := json.Unmarshal(frame.Envelope, &hello); err != nil {
		return nil, fmt.Errorf("bad handshake: %w", err)
	}
	var offer protocol.Offer
	if hello.Conf[protocol.OfferKey].Decode(&offer) != nil || offer.Version < protocol.Version {
		return nil, errors.New("this component needs a Rainband worker: the handshake does not offer batches")
	}
	if offer.Role != role {
		return nil, fmt.Errorf("this program is a %s, but the topology lists it as a %s", role, offer.Role)
	}
	if offer.Concurrency > math.MaxInt16 || offer.Concurrency > 1 && offer.State {
		return nil, fmt.Errorf("bad handshake: this component cannot take %d calls at once", offer.Concurrency)
	}
	task := &Task{
		ID: hello.Context.TaskID, Component: hello.Context.ComponentID, Conf: hello.Conf, Topology: hello.Context,
		link: l, concurrency: max(offer.Concurrency, 1), progressEvery: time.Duration(offer.ProgressMS) * time.Millisecond,
		metrics: map[metric]float64{}, bufferBytes: maxBufferedBytes,
	}
	limit := 64 << 20
	if hello.Conf["rainband.message.max.bytes"].Decode(&limit) == nil && limit > 0 {
		task.bufferBytes = min(maxBufferedBytes, limit/8)
	}
	if task.position = Value(offer.Position); offer.State {
		task.state = &stateCopy{entries: map[string]*entry{}, maxBytes: limit - limit/8} // the rest is for brackets and commas
	}
	return task, nil
}

// protect turns a panic into an error that carries the stack.
func protect(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	return work()
}
