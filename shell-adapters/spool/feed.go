package spool

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

const (
	// maxBytes bounds the spool of one task. Its source waits while the spool is full.
	maxBytes  = 256 << 20
	turnBytes = 256 << 10
	idleWait  = 40 * time.Millisecond
)

// Source is a stream of lines that cannot be read twice.
type Source struct {
	// Name starts the message about a line that Decode refuses.
	Name string
	// Chunks is closed at the end of the stream.
	Chunks <-chan lines.Chunk
	// Decode adds the tuple of one line, if it has one.
	Decode func(into *component.Tuples, line []byte) error
}

// Feed does the work of a spout over a Source. The spout's traits must ask for acks.
type Feed struct {
	source Source
	out    component.SpoutOutput
	spool  *Spool
	// backlog is spooled but not yet emitted; next is the number of its first record.
	backlog component.Tuples
	next    int64
	// exhausted says that Chunks is closed, and fault that the source failed.
	exhausted bool
	fault     error
}

// NewFeed opens the task's spool.
func NewFeed(task *component.Task, out component.SpoutOutput, source Source) (*Feed, error) {
	if task.DataDir == "" {
		return nil, component.FatalError{Err: errors.New("the task has no data folder for its spool")}
	}
	spool, err := Open(filepath.Join(task.DataDir, "spool"), maxBytes)
	if err != nil {
		return nil, spoolFault(err)
	}
	return &Feed{source: source, out: out, spool: spool}, nil
}

// Next is [component.Spout.Next]. What an earlier life left unacked comes first.
func (f *Feed) Next(request component.Request) (ended bool, err error) {
	for _, id := range request.Acks {
		record, _ := strconv.ParseInt(string(id), 10, 64)
		if err := f.spool.Ack(record); err != nil {
			return false, spoolFault(err)
		}
	}
	if request.Max > 0 && f.backlog.Len() == 0 {
		if err := f.refill(); err != nil {
			return false, err
		}
	}
	if count := min(request.Max, f.backlog.Len()); count > 0 {
		f.emit(count)
	}
	return f.exhausted && f.fault == nil && f.backlog.Len() == 0, nil
}

func (f *Feed) emit(count int) {
	ids := lines.NewIDs(count)
	for range count {
		ids.Add(f.next)
		f.next++
	}
	f.out.Emit(component.Emission{Tuples: f.backlog.Slice(0, count)}, ids.List)
	f.backlog = f.backlog.Slice(count, f.backlog.Len())
}

func (f *Feed) refill() (err error) {
	if f.spool.Full() {
		return nil
	}
	if f.backlog, f.next, err = f.spool.Recover(); err != nil || f.backlog.Len() > 0 {
		return spoolFault(err)
	}
	if f.fault == nil {
		return f.receive(idleWait)
	}
	// Ending this life any sooner would replay the records that are on their way.
	if f.spool.Empty() {
		return f.fault
	}
	return nil
}

// receive waits for a chunk, and makes a backlog of it and those behind it.
func (f *Feed) receive(wait time.Duration) (err error) {
	f.backlog = component.Tuples{}
	for more := true; more; more = len(f.source.Chunks) > 0 && f.backlog.Size() < turnBytes {
		select {
		case chunk, open := <-f.source.Chunks:
			f.fault = cmp.Or(f.fault, chunk.Err)
			f.exhausted = !open
			f.decode(chunk.Lines)
		case <-time.After(wait):
		}
	}
	if f.backlog.Len() > 0 {
		f.next, err = f.spool.Add(&f.backlog)
	}
	return spoolFault(err)
}

func (f *Feed) decode(arrived []lines.Line) {
	for _, line := range arrived {
		flaw := line.Flaw
		if flaw == nil {
			flaw = f.source.Decode(&f.backlog, line.Text)
		}
		if flaw != nil {
			f.out.Reject(fmt.Errorf("%s:%d: %w", f.source.Name, line.Number, flaw), line.Text)
		}
	}
}

// Save spools what a source that has been told to stop still delivers, for the next life.
func (f *Feed) Save(patience time.Duration) error {
	for deadline := time.Now().Add(patience); !f.exhausted && !f.spool.Full() && time.Now().Before(deadline); {
		if err := f.receive(time.Until(deadline)); err != nil {
			return err
		}
	}
	return nil
}

// Close leaves only unacked records on disk.
func (f *Feed) Close() error { return f.spool.Close() }

// spoolFault is fatal, because a restart would carry on without the lines that could not be stored.
func spoolFault(err error) error {
	if err == nil {
		return nil
	}
	return component.FatalError{Err: fmt.Errorf("cannot use the spool: %w", err)}
}
