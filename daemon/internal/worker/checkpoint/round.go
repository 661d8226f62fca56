package checkpoint

import (
	"context"
	"errors"
	"time"

	"rainband/daemon/internal/topology"
)

// maxPostponedBytes bounds what postponed checkpoints may pile up that no other limit covers.
const maxPostponedBytes = 256 << 20

// ErrOverdue is how Serve asks for a new epoch.
var ErrOverdue = errors.New("too much output has waited for an outage to end")

// round is the progress of exactly-once checkpoints.
type round struct {
	// marker is that of the checkpoint under way, or zero. After the last one it stays set.
	marker Marker
	parts  map[int]*Part
	due    time.Time
	// postponed is the parts of the last checkpoint, if it could not be committed.
	postponed map[int]*Part

	stopped map[int]Marker
	emitted bool
}

func (r *round) note(request Request) {
	switch {
	case request.Part != nil && r.parts != nil:
		r.parts[request.Task] = request.Part
		if earlier := r.postponed[request.Task]; earlier != nil {
			r.parts[request.Task] = request.Part.after(earlier)
		}
	case request.Stopped != 0:
		r.stopped[request.Task] = request.Stopped
	case request.Emitted:
		r.emitted = true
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
	notice := Notice{Postponed: true}
	switch unsettled, size := r.survey(); {
	case unsettled && size > maxPostponedBytes:
		return ErrOverdue
	case unsettled:
		r.postponed = r.parts
	default:
		if err := k.commit(ctx, r.parts, r.marker == Final || (k.saved.Complete && !r.emitted)); err != nil {
			return err
		}
		notice, r.postponed = Notice{Committed: true, Sequence: k.saved.Sequence}, nil
	}
	for task := range r.parts {
		k.Notify(task, notice)
	}
	if r.parts = nil; !r.marker.Ends() {
		r.marker = 0
	}
	return nil
}

// survey reports whether any part is unsettled, and the size of the parts' output and dead letters.
func (r *round) survey() (unsettled bool, size int) {
	for _, part := range r.parts {
		unsettled = unsettled || part.Unsettled
		size += len(part.Output)
		for i := range part.Letters {
			size += len(part.Letters[i].Tuple) + len(part.Letters[i].Raw) + len(part.Letters[i].Cause)
		}
	}
	return unsettled, size
}
