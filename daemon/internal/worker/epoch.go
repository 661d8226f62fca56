package worker

import (
	"errors"
	"fmt"

	"rainband/daemon/internal/worker/checkpoint"
)

// This file runs the keeper, and rolls an exactly-once topology back. The keeper alone starts an
// epoch. Every frame names its sender's: a worker joins a newer one at once, and ignores an older one.

func (w *Worker) newKeeper(served func() *flow) *checkpoint.Keeper {
	return &checkpoint.Keeper{
		Topology: w.top, Store: w.options.Store, Interval: w.interval,
		Notify: func(task int, notice checkpoint.Notice) { served().notify(task, notice) },
		Report: w.local[w.options.Keeper].report,
	}
}

// keep runs the keeper until the worker stops.
func (w *Worker) keep() {
	for w.stopping.Err() == nil {
		f := w.flow.Load()
		keeper := f.keeper.Load()
		if w.exactlyOnce {
			keeper = w.newKeeper(func() *flow { return f })
		}
		// A worker that was replaced reaches nobody, so this also keeps it from fencing its successor.
		if !w.awaitPeers() {
			return
		}
		epoch, err := keeper.Begin(w.stopping)
		if err == nil && w.exactlyOnce {
			f = w.enter(epoch, keeper)
		}
		if err == nil {
			err = keeper.Serve(f.running)
		}
		switch { // any other error comes of a stop or a rollback
		case errors.Is(err, checkpoint.ErrOverdue):
			f.rollBack(err.Error())
		case isFatal(err):
			w.fail(fmt.Errorf("store: %w", err))
		}
	}
}

// enter replaces the flow, unless it is already as new, and returns the one that is current.
func (w *Worker) enter(epoch uint64, keeper *checkpoint.Keeper) *flow {
	p := &w.peers
	p.mu.Lock()
	defer p.mu.Unlock()
	old := w.flow.Load()
	if epoch <= old.epoch {
		return old
	}
	old.halt()
	f := newFlow(w, epoch)
	f.keeper.Store(keeper)
	w.flow.Store(f)
	clear(p.dropped)
	if keeper != nil {
		f.broadcastLocked(frameEpoch)
		for _, home := range p.homes { // one that has just left never hears of this epoch
			p.dropped[home] = p.up[home] == nil
		}
	}
	w.activity.Add(1)
	w.flowChange.raise()
	return f
}

func (f *flow) halt() (wasRunning bool) {
	wasRunning = !f.rolledBack.Swap(true)
	f.kill()
	return wasRunning
}

// rollBack abandons the flow, and has the keeper start another from the last checkpoint.
func (f *flow) rollBack(reason string) {
	if f.epoch == 0 || f.stopping.Err() != nil {
		return
	}
	if f.halt() {
		f.options.Log.Warn("rolling back to the last checkpoint: " + reason)
	}
	if !f.keeps() {
		f.transmit(f.options.Keeper, f.frame(frameLost, 0), true)
	}
}
