package sdk

import (
	"cmp"
	"io"
	"slices"
	"sync"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

// Bolt handles tuples one at a time. Returning nil acks the input; an error or a panic fails it.
type Bolt interface {
	Process(in Tuple, out *Output) error
}

// BoltFunc is a bolt that is one function. With `concurrency` above 1, several goroutines call it.
type BoltFunc func(in Tuple, out *Output) error

// Process calls f.
func (f BoltFunc) Process(in Tuple, out *Output) error { return f(in, out) }

// Options declares that f may be called concurrently.
func (BoltFunc) Options() Options { return Options{Concurrent: true} }

// BatchProcessor is a bolt that takes each batch whole, in place of Process. Emits are anchored to
// all of the batch, and an error fails all of it.
type BatchProcessor interface {
	ProcessBatch(batch []Tuple, out *Output) error
}

// BatchFunc is a [BatchProcessor] that is one function. It may be called concurrently, as a [BoltFunc] may.
type BatchFunc func(batch []Tuple, out *Output) error

// ProcessBatch calls f.
func (f BatchFunc) ProcessBatch(batch []Tuple, out *Output) error { return f(batch, out) }

// Process calls f with a batch of one.
func (f BatchFunc) Process(in Tuple, out *Output) error { return f([]Tuple{in}, out) }

// Options declares that f may be called concurrently.
func (BatchFunc) Options() Options { return Options{Concurrent: true} }

// Previewer is a bolt that is shown each batch before Process is called on its tuples in turn, so
// that it can start work ahead. A panic in Preview ends the process.
type Previewer interface {
	Preview(batch []Tuple)
}

// Ticker is a bolt that is called every topology.tick.tuple.freq.secs. An error is logged.
type Ticker interface {
	Tick(out *Output) error
}

// Finisher is a bolt that is called once, when every input has ended. An error fails the topology.
type Finisher interface {
	Finish(out *Output) error
}

// ServeBolt speaks the protocol for a bolt until in ends. Most programs want [RunBolt].
func ServeBolt(bolt Bolt, in io.Reader, out io.Writer) error {
	_, finish := bolt.(Finisher)
	_, expired := bolt.(Expirer)
	_, window := bolt.(WindowProcessor)
	accept := protocol.Acceptance{Role: protocol.RoleBolt, Finish: finish, State: true, Expired: expired, Window: window}
	return serve(bolt, newLink(in, out), accept, func(task *Task, calls <-chan *call) error {
		var workers sync.WaitGroup
		for range task.concurrency {
			workers.Go(func() {
				out := newOutput(task)
				for next := range calls {
					answerBolt(bolt, next, out)
				}
			})
		}
		workers.Wait()
		return nil
	})
}

func answerBolt(bolt Bolt, c *call, out *Output) {
	out.working.RLock()
	defer out.working.RUnlock()
	if out.call = c.Number; out.state != nil {
		if c.Command == "state" || c.Command == "forget" {
			out.state.apply(&c.tuples)
			return
		}
		out.state.calling = true
	}
	var err error
	switch c.Command {
	case "batch":
		processBatch(bolt, c, out)
	case "tick":
		if ticker, ok := bolt.(Ticker); ok {
			err = out.attempt(nil, func() error { return ticker.Tick(out) })
		}
	case "finish":
		if finisher, ok := bolt.(Finisher); ok {
			err = out.attempt(nil, func() error { return finisher.Finish(out) })
		}
	default:
		return
	}
	if out.state != nil {
		out.box.after = out.state.close(out.box.after)
	}
	done := protocol.Reply{Command: "done", Call: c.Number}
	if err != nil {
		done.Error = cmp.Or(err.Error(), "an error with no message")
	}
	out.box.follow(done)
	out.flush()
}

// processBatch leaves errors to attempt, which fails the tuples that they belong to.
func processBatch(bolt Bolt, c *call, out *Output) {
	from := &source{component: c.Comp, stream: c.Stream, task: c.Task, fields: out.Topology.SourceFields[c.Comp][c.Stream]}
	if whole, ok := bolt.(BatchProcessor); ok && c.Kind == component.InputBatch {
		batch := tuplesOf(c, from, nil)
		_ = out.attempt(batch, func() error { return whole.ProcessBatch(batch, out) })
		return
	}
	out.batch = tuplesOf(c, from, out.batch[:0])
	batch := out.batch
	if previewer, ok := bolt.(Previewer); ok && c.Kind == component.InputBatch {
		previewer.Preview(slices.Clone(batch))
	}
	process := handlerFor(bolt, c.Kind)
	out.progress.restart()
	for i := range batch {
		if i > 0 && out.progress.due() {
			out.box.follow(protocol.Reply{Command: "progress", Call: c.Number, Count: i})
			out.flush()
			out.progress.restart()
		}
		_ = out.attempt(batch[i:i+1], func() error { return process(batch[i], out) })
	}
	clear(batch) // so that it keeps no values alive
}

// handlerFor returns what handles each tuple of a batch. The worker sends only kinds that the bolt has methods for.
func handlerFor(bolt Bolt, kind component.BatchKind) func(Tuple, *Output) error {
	if windowed, ok := bolt.(WindowProcessor); ok && kind == component.WindowBatch {
		return func(in Tuple, out *Output) error { return windowed.ProcessWindow(out.windowOf(in), out) }
	}
	if expirer, ok := bolt.(Expirer); ok && kind == component.ExpiredBatch {
		return func(in Tuple, out *Output) error { return expirer.ProcessExpired(in.At(0), in.At(1), out) }
	}
	return bolt.Process
}

// tuplesOf appends the tuples of a call to into.
func tuplesOf(c *call, from *source, into []Tuple) []Tuple {
	into = slices.Grow(into, c.tuples.Len())
	if c.singles {
		from.singles = &c.tuples
		for i := range c.tuples.Len() {
			into = append(into, Tuple{id: c.First + uint64(i), source: from, first: i, count: 1})
		}
		return into
	}
	from.values = make([][]byte, 0, c.tuples.Len()*len(from.fields))
	for i := range c.tuples.Len() {
		into = append(into, from.add(c.First+uint64(i), c.tuples.At(i)))
	}
	return into
}
