package supervisor

import (
	"context"
	"errors"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/supervisor/slot"
)

const (
	beatPause   = time.Second
	errorsPause = 2 * time.Second
)

// publisher writes one worker's beat and errors to the store, without ever holding up the loop.
type publisher struct {
	stop   context.CancelFunc
	beats  chan cluster.Beat
	errors chan []cluster.Error
	// beat and faults are what was last handed over.
	beat   cluster.Beat
	faults int
}

// publish hands over what has changed about a worker.
func (s *supervisor) publish(t *tenant, held slot.Slot) {
	// The beat in the store is truer than ours while an adopted worker is yet to be heard from, or one is stopping.
	if t.process != nil && (t.process.Adopted() && t.tasks == nil || held.State == slot.Stopping) {
		return
	}
	if t.publisher == nil {
		t.publisher = s.startPublisher(t.worker.ID, t.assignment.TopologyID)
	}
	if beat := t.beat(held); beat != t.publisher.beat {
		t.publisher.beat = beat
		cluster.Offer(t.publisher.beats, beat)
	}
	if t.faults != t.publisher.faults {
		t.publisher.faults = t.faults
		cluster.Offer(t.publisher.errors, t.errors)
	}
}

func (t *tenant) stopPublishing() {
	if t.publisher != nil {
		t.publisher.stop()
		t.publisher = nil
	}
}

func (s *supervisor) startPublisher(id, topologyID string) *publisher {
	ctx, stop := context.WithCancel(s.ctx)
	p := &publisher{stop: stop, beats: make(chan cluster.Beat, 1), errors: make(chan []cluster.Error, 1)}
	// Nimbus would wait for ever for a beat that ZooKeeper forgot as it failed over, so each is written again.
	doubts := make(chan struct{}, 1)
	s.background.Go(func() { reportDisconnections(ctx, s.Store, doubts) })
	s.background.Go(func() {
		urgent := func(written, next cluster.Beat) bool {
			return written.State != next.State || written.KeepsTotals != next.KeepsTotals
		}
		writeLatest(ctx, p.beats, doubts, beatPause, urgent, func(beat cluster.Beat) error {
			return cluster.Workerbeats.Put(ctx, s.Store, id, &beat)
		})
	})
	s.background.Go(func() {
		never := func(_, _ []cluster.Error) bool { return false }
		writeLatest(ctx, p.errors, nil, errorsPause, never, func(latest []cluster.Error) error {
			// An earlier supervisor may have stored errors that this one never saw.
			stored, err := cluster.Errors.Get(ctx, s.Store, id)
			if err == nil {
				latest = mergeErrors(stored.Errors, latest)
			} else if errors.Is(err, cluster.ErrUnavailable) {
				return err
			}
			return cluster.Errors.Put(ctx, s.Store, id, &cluster.WorkerErrors{TopologyID: topologyID, Errors: latest})
		})
	})
	return p
}

func reportDisconnections(ctx context.Context, store cluster.Store, to chan struct{}) {
	for ctx.Err() == nil {
		if lost, err := store.Connected(ctx); err == nil {
			select {
			case <-lost:
				cluster.Offer(to, struct{}{})
			case <-ctx.Done():
			}
			continue
		}
		select {
		case <-time.After(beatPause):
		case <-ctx.Done():
		}
	}
}

// writeLatest writes the newest of values until that succeeds, and again after each doubt. It pauses between writes
// unless the new one is urgent.
func writeLatest[T any](
	ctx context.Context, values <-chan T, doubts <-chan struct{}, pause time.Duration, urgent func(written, next T) bool, write func(T) error,
) {
	var written, next T
	var doubted <-chan struct{} // nil until there is a value
	var rested <-chan time.Time // nil once the pause is over
	for unwritten := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-rested:
			rested = nil
		case <-doubted:
			unwritten = true
		case next = <-values:
			if unwritten, doubted = true, doubts; urgent(written, next) {
				rested = nil
			}
		}
		if unwritten && rested == nil {
			unwritten = write(next) != nil
			written, rested = next, time.After(pause)
		}
	}
}
