package checkpoint

import (
	"context"
	"time"

	"rainband/daemon/internal/topology"
)

// round is the progress of exactly-once checkpoints.
type round struct {
	// marker is that of the checkpoint under way, or zero. After the last one it stays set.
	marker Marker
	parts  map[int]*Part
	due    time.Time

	stopped map[int]Marker
	emitted bool
}

func (r *round) note(request Request) {
	switch {
	case request.Part != nil && r.parts != nil:
		r.parts[request.Task] = request.Part
		r.emitted = r.emitted || request.Part.Emitted
	case request.Stopped != 0:
		r.stopped[request.Task] = request.Stopped
		r.emitted = r.emitted || request.Emitted
	case request.Hurry:
		r.due = time.Time{}
	}
}

// startRound starts a checkpoint if one is due. If it is only too early, it returns a timer.
func (k *Keeper) startRound() <-chan time.Time {
	r := &k.round
	if k.Topology.Guarantee != topology.ExactlyOnce || r.marker != 0 {
		return nil
	}
	var spouts []int
	for _, spec := range k.Topology.Components {
		if spec.Role == topology.Spout {
			spouts = append(spouts, spec.TaskIDs()...)
		}
	}
	switch {
	case len(r.stopped) == len(spouts) && k.saved.Complete && !r.emitted:
		r.marker = Repeat
	case len(r.stopped) == len(spouts):
		for _, marker := range r.stopped {
			r.marker = max(r.marker, marker)
		}
	case time.Now().Before(r.due):
		return time.After(time.Until(r.due))
	default:
		r.marker = Periodic
	}
	r.parts, r.due = map[int]*Part{}, time.Now().Add(k.Interval)
	for _, task := range spouts {
		k.Notify(task, Notice{Barrier: r.marker})
	}
	return nil
}

// finishRound commits the checkpoint under way once every task has sent its part.
func (k *Keeper) finishRound(ctx context.Context) error {
	r := &k.round
	if len(r.parts) < len(k.specs) {
		return nil
	}
	if err := k.commit(ctx, r.parts, r.marker == Final || (k.saved.Complete && !r.emitted)); err != nil {
		return err
	}
	for task := range r.parts {
		k.Notify(task, Notice{Committed: true, Sequence: k.saved.Sequence})
	}
	if r.parts = nil; r.marker == Periodic {
		r.marker = 0
	}
	return nil
}
