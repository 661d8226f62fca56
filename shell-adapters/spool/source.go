package spool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

// Source is input that cannot be read twice.
type Source struct {
	// Start makes the source ready. It is called once for all the lives of a task, unless Run fails.
	Start func() (Run, error)
	// Once, if set, identifies a source that would repeat itself if it were run again after its end.
	// It is started only when its records are wanted.
	Once string
	// Lasting says that Run cannot be interrupted, as a read from stdin cannot.
	Lasting bool
	// ReadAhead is how many arrivals may wait in memory.
	ReadAhead int
}

// Run sends arrivals until its input ends, or soon after ctx does. A send blocks while the topology is
// full, and may go on blocking after ctx has ended, but not for ever.
type Run func(ctx context.Context, arrivals chan<- Arrival) error

// Arrival is records that came together.
type Arrival struct {
	Tuples component.Tuples
	// Stored, if set, asks for the records to be synced to disk, and hears the result. It needs room for that.
	Stored  chan<- error
	rejects []frame
}

// Reject adds input that cannot become a tuple. The cause gives its place.
func (a *Arrival) Reject(cause error, raw []byte) {
	a.rejects = append(a.rejects, frame{kind: rejectFrame, note: cause.Error(), raw: bytes.Clone(raw)})
}

// Rejected returns how many records were rejected, and why the first was.
func (a *Arrival) Rejected() (count int, first string) {
	if len(a.rejects) > 0 {
		first = a.rejects[0].note
	}
	return len(a.rejects), first
}

// Decode adds the tuple of one record, if it has one.
type Decode func(into *component.Tuples, record []byte) error

// Add decodes a record, or rejects it. name says what it is a line of.
func (a *Arrival) Add(name string, record lines.Line, decode Decode) {
	if record.Flaw == nil {
		record.Flaw = decode(&a.Tuples, record.Text)
	}
	if record.Flaw != nil {
		a.Reject(fmt.Errorf("%s:%d: %w", name, record.Number, record.Flaw), record.Text)
	}
}

// Records is a [lines.Reader], or a reader of records that may span lines.
type Records interface {
	Next() (lines.Line, error)
	// Ready reports whether Next can return without waiting.
	Ready() bool
}

// Send delivers records as soon as they arrive, until they end.
func Send(name string, records Records, decode Decode, arrivals chan<- Arrival) error {
	var arrival Arrival
	for {
		record, err := records.Next()
		if err == nil {
			arrival.Add(name, record, decode)
		}
		if arrival.Tuples.Len()+len(arrival.rejects) > 0 && (err != nil || !records.Ready() || arrival.Tuples.Size() >= turnBytes) {
			count, size := arrival.Tuples.Len(), arrival.Tuples.RangeSize(0, arrival.Tuples.Len())
			arrivals <- arrival
			arrival = Arrival{}
			arrival.Tuples.Grow(count+count/8, size+size/8)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// running is a source that has been started. Only the life that holds the spool uses it.
type running struct {
	arrivals chan Arrival
	stop     context.CancelFunc
	// result is set before arrivals is closed.
	result error
	// held was received, but could not be stored.
	held []frame
}

// sources maps a spool's folder to its *running.
var sources sync.Map

func start(source Source) (*running, error) {
	run, err := source.Start()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	r := &running{arrivals: make(chan Arrival, source.ReadAhead), stop: stop}
	go func() {
		defer close(r.arrivals)
		if r.result = run(ctx, r.arrivals); ctx.Err() != nil {
			r.result = errStopped
		}
	}()
	return r, nil
}

// StopAll ends the sources that were left running for a later life, in a process that goes on without
// those tasks. It waits for them until ctx ends. No task may be open.
func StopAll(ctx context.Context) {
	var stopping sync.WaitGroup
	for folder, left := range sources.Range {
		sources.Delete(folder)
		if r, ok := left.(*running); ok {
			r.stop()
			stopping.Go(r.refuse)
		}
	}
	ctx, stopped := context.WithCancel(ctx)
	go func() { stopping.Wait(); stopped() }()
	<-ctx.Done()
}

var errStopped = errors.New("the spout has stopped")

// refuse unblocks a source that has been told to stop.
func (r *running) refuse() {
	for arrival := range r.arrivals {
		if arrival.Stored != nil {
			arrival.Stored <- errStopped
		}
	}
}
