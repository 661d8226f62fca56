package spool

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/formats"
	"rainband/shell-adapters/lines"
)

const (
	// maxBytes bounds the spool of one task. Its source waits while the spool is full.
	maxBytes  = 256 << 20
	turnBytes = 256 << 10
	// rejectBytes is what a rejected record counts for in a turn.
	rejectBytes = 1 << 10
	idleWait    = 40 * time.Millisecond
)

// Feed is embedded by a spout over a [Source]. It provides everything but Open, which calls Begin.
type Feed struct {
	ctx    context.Context
	task   *component.Task
	out    component.SpoutOutput
	source Source
	spool  *spool
	limit  int64
	// running is nil until the source is started.
	running *running

	// backlog is spooled but not yet emitted. Records from loaded on are only on disk.
	backlog      []frame
	next, loaded int64
	ids          lines.IDs
	// closed says that the source has nothing more to give, and fault why, if it failed.
	closed   bool
	fault    error
	stopping bool
	// ended is the digest of Source.Once, if the last record emitted was its end.
	ended string
}

type position struct {
	Spool string `json:"spool"`
	Next  int64  `json:"next"`
	Ended string `json:"ended,omitempty"`
}

// Valid is for [formats.Format.ReadPosition].
func (p *position) Valid() bool { return p.Spool != "" }

// Begin opens the task's spool at its position, and starts the source or takes it over from an earlier life.
func (f *Feed) Begin(ctx context.Context, task *component.Task, out component.SpoutOutput, source Source) (component.SpoutTraits, error) {
	traits := component.SpoutTraits{Resumable: true}
	if task.DataDir == "" {
		return traits, component.FatalError{Err: errors.New("the task has no data folder for its spool")}
	}
	if source.Once != "" {
		source.Once = fmt.Sprintf("%.8x", sha256.Sum256([]byte(source.Once)))
	}
	var saved position
	if task.Index < len(task.Positions) {
		// Any other position is that of another kind of spout, which this one has replaced.
		if err := formats.SpoolPosition.ReadPosition(task.Positions[task.Index], &saved); formats.IsNewer(err) {
			return traits, err
		}
	}
	if err := checkOrphans(ctx, task); err != nil {
		return traits, err
	}
	opened, err := openSpool(ctx, filepath.Join(task.DataDir, "spool"))
	if err != nil {
		return traits, spoolFault(err)
	}
	*f = Feed{ctx: ctx, task: task, out: out, source: source, spool: opened, limit: maxBytes}
	f.seek(saved)
	if earlier, found := sources.Load(opened.folder.Name()); found {
		f.running, _ = earlier.(*running)
	} else if source.Once == "" {
		err = f.start()
	}
	if err != nil {
		f.spool = nil
		return traits, errors.Join(err, opened.close())
	}
	return traits, nil
}

func (f *Feed) seek(saved position) {
	f.next = f.spool.committed
	if saved.Spool == f.spool.id {
		f.next, f.ended = max(f.next, saved.Next), saved.Ended
	} else if saved.Valid() {
		f.task.Log.Warn("the spool that its position refers to is gone, and with it any records that were waiting there")
	}
	// A power failure may have taken records that were not synced. Their numbers are not used again.
	f.loaded, f.spool.end = f.next, max(f.spool.end, f.next)
}

func (f *Feed) start() (err error) {
	if f.running, err = start(f.source); err == nil {
		sources.Store(f.spool.folder.Name(), f.running)
	}
	return err
}

// Next is [component.Spout.Next]. What is left in the spool comes first.
func (f *Feed) Next(request component.Request) (ended bool, err error) {
	if request.Max > 0 && len(f.backlog) == 0 {
		if err := f.refill(); err != nil {
			return false, err
		}
	}
	f.emit(request.Max)
	return f.closed && f.fault == nil && f.next == f.spool.end, nil
}

// SetActive emits what has been accepted before the spout rests, since it may never be asked again.
func (f *Feed) SetActive(active bool) error {
	for !active && len(f.backlog) > 0 {
		f.emit(math.MaxInt)
	}
	return nil
}

func (f *Feed) emit(most int) {
	for size := 0; len(f.backlog) > 0 && most > 0 && size < turnBytes; {
		head := &f.backlog[0]
		count := int(min(int64(most), head.end()-head.first))
		f.next, f.ended, most = head.first+int64(count), "", most-count
		switch head.kind {
		case rejectFrame:
			f.out.Reject(errors.New(head.note), head.raw)
		case endFrame:
			f.ended = head.note
		default:
			f.ids.Reset()
			for i := range count {
				f.ids.Add(head.first + int64(i))
			}
			f.out.Emit(component.Emission{Tuples: head.tuples.Slice(0, count), Immutable: true}, f.ids.List)
			size += head.tuples.RangeSize(0, count)
		}
		if f.next == head.end() {
			f.backlog = f.backlog[1:]
		} else {
			head.skip(count)
		}
	}
}

func (f *Feed) refill() (err error) {
	if f.next < f.loaded {
		f.out.Error(fmt.Errorf("%d records in %s are damaged, and lost", f.loaded-f.next, f.spool.folder.Name()))
		f.next = f.loaded
	}
	switch {
	case f.loaded < f.spool.end:
		f.backlog, f.loaded, err = f.spool.from(f.loaded)
		return spoolFault(err)
	case f.fault != nil && f.spool.committed >= f.spool.end: // ending this life any sooner would replay records
		sources.Delete(f.spool.folder.Name())
		return f.fault
	case f.closed || f.spool.size >= f.limit:
		return nil
	case f.source.Once != "" && f.ended == f.source.Once:
		if f.closed = true; f.running == nil {
			f.task.Log.Info("it ran to its end before the saved position, so it is not run again")
		}
		return nil
	case f.running == nil:
		if err := f.start(); err != nil {
			return err
		}
	}
	return f.receive(idleWait)
}

// receive waits for an arrival, and stores it with those that are behind it. One sync covers them all.
func (f *Feed) receive(wait time.Duration) error {
	frames, unconfirmed := f.running.held, f.running.held
	var waiting []chan<- error
	for size := 0; size < turnBytes; wait = 0 {
		arrival, arrived := f.take(wait)
		if !arrived {
			break
		}
		if arrival.Stored != nil && f.stopping { // the spool may not outlast this run
			arrival.Stored <- errStopped
			continue
		}
		added := arrival.rejects
		if arrival.Tuples.Len() > 0 {
			added = append(added, frame{kind: tuplesFrame, tuples: arrival.Tuples})
		}
		frames, size = append(frames, added...), size+arrival.Tuples.Size()+len(arrival.rejects)*rejectBytes
		if arrival.Stored != nil {
			waiting = append(waiting, arrival.Stored)
		} else {
			unconfirmed = frames
		}
	}
	if f.closed && f.fault == nil && f.source.Once != "" {
		frames = append(frames, frame{kind: endFrame, note: f.source.Once})
	}
	var err error
	if len(frames) > 0 {
		err = f.spool.add(frames, len(waiting) > 0)
	}
	for _, stored := range waiting {
		stored <- err
	}
	if err != nil { // a sender who was told can try again; the rest is kept for the next life
		f.running.held = unconfirmed
		return spoolFault(err)
	}
	f.running.held, f.backlog, f.loaded = nil, frames, f.spool.end
	return nil
}

func (f *Feed) take(wait time.Duration) (arrival Arrival, arrived bool) {
	select {
	case arrival, arrived = <-f.running.arrivals:
	default:
		if wait == 0 {
			return arrival, false
		}
		component.Idle(f.out, true)
		defer component.Idle(f.out, false)
		select {
		case arrival, arrived = <-f.running.arrivals:
		case <-time.After(wait):
			return arrival, false
		}
	}
	if !arrived {
		f.closed, f.fault = true, f.running.result
	}
	return arrival, arrived
}

// Position is [component.Resumable.Position].
func (f *Feed) Position() (component.Position, error) {
	return formats.SpoolPosition.Marshal(position{Spool: f.spool.id, Next: f.next, Ended: f.ended})
}

// Committed is [component.Resumable.Committed].
func (f *Feed) Committed(committed component.Position) error {
	var at position
	if err := json.Unmarshal(committed, &at); err != nil {
		return err
	}
	return spoolFault(f.spool.commit(at.Next))
}

// Close stops the source and spools what it still delivers. If the life was cut short, the source is
// left running for the next.
func (f *Feed) Close() (err error) {
	if f.spool == nil {
		return nil
	}
	if f.running != nil && f.ctx.Err() == nil && !f.source.Lasting {
		sources.Delete(f.spool.folder.Name())
		f.running.stop()
		if f.source.Once == "" || f.ended != f.source.Once {
			err = f.save(f.task.StopGrace)
		}
		go f.running.refuse()
	}
	return errors.Join(err, f.spool.close())
}

func (f *Feed) save(patience time.Duration) error {
	f.stopping = true
	for deadline := time.Now().Add(patience); !f.closed && f.spool.size < f.limit && time.Now().Before(deadline); {
		if err := f.receive(time.Until(deadline)); err != nil {
			return err
		}
	}
	return nil
}

func spoolFault(err error) error {
	if err == nil {
		return nil
	}
	if formats.IsNewer(err) {
		return component.FatalError{Err: err}
	}
	return fmt.Errorf("cannot use the spool: %w", err)
}
