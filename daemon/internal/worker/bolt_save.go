package worker

import (
	"fmt"
	"slices"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

// This file saves what a bolt task keeps. Under exactly-once that happens at each barrier. Otherwise the
// task saves by itself, as often as the store keeps up, and its acks wait for that.

// changes returns a part with all that has changed since the last.
func (b *boltLife) changes() *checkpoint.Part {
	part := &checkpoint.Part{Published: b.sink.published}
	b.sink.published = nil
	if b.state != nil {
		part.Entries = b.state.Changes()
	}
	if b.windows != nil {
		part.Entries = append(part.Entries, b.windows.Changes()...)
	}
	return part
}

func (b *boltLife) checkpointPart(marker checkpoint.Marker) (*checkpoint.Part, func(sequence uint64)) {
	if b.windows != nil && marker != checkpoint.Unsettled {
		b.windows.CatchUp()
	}
	b.outcomes.PassedBarrier()
	part := b.changes()
	part.Task.Volatile = b.keepsTotals() || b.split
	output := b.sink.gathered
	b.sink.gathered, part.Output = nil, output
	return part, func(sequence uint64) {
		b.outcomes.Committed()
		switch last := len(b.sink.committed) - 1; {
		case len(output) == 0:
		case last >= 0 && b.sink.committed[last].Sequence == sequence: // that of a postponed checkpoint
			b.sink.committed[last].Data = slices.Concat(b.sink.committed[last].Data, output)
		default:
			b.sink.committed = append(b.sink.committed, checkpoint.Output{Component: b.spec.ID, Index: b.info.Index, Sequence: sequence, Data: output})
		}
	}
}

// hasUnsaved reports whether the task has something to save that no barrier will come for.
func (b *boltLife) hasUnsaved() bool {
	if b.flow.exactlyOnce {
		return b.passed.Load() != 0 && len(b.sink.published) > 0
	}
	return !b.unsaved.empty() || (b.state != nil && b.state.Changed()) || (b.windows != nil && b.windows.Changed()) ||
		(b.volatile && b.totalsAreOut())
}

// awaitsSave reports whether a save is waiting for the task's own records to settle. A window that has
// fired, or a key that has been flushed, must stay in the store until what came of it is safe.
func (p *planner) awaitsSave() bool {
	return p.records > 0 && p.spec.Stateful() && p.hasUnsaved() && !p.saving() && !p.time.Before(p.saver.nextSolo)
}

func (p *planner) saveAlone() step {
	if !p.hasUnsaved() || p.saving() || !p.due(p.saver.nextSolo) || p.records > 0 {
		return nil
	}
	p.volatile = p.volatile && !p.totalsAreOut()
	part, acks := p.changes(), p.unsaved
	part.Task.Volatile, p.unsaved = p.volatile, news{}
	p.save(part, true, func(uint64) {
		p.news.updates = append(p.news.updates, acks.updates...)
		go p.Flush()
	})
	return again
}

// declareTotals tells the store, before the bolt's first tuple, that the loss of this worker would lose totals.
func (p *planner) declareTotals() step {
	if p.saving() {
		return nil
	}
	p.volatile = true
	p.save(&checkpoint.Part{Task: checkpoint.Task{Volatile: true}}, true, func(uint64) {})
	return again
}

// checkSize ends the topology if the task holds more than it may. What is committed stays whole.
func (b *boltLife) checkSize() {
	size := 0
	if b.state != nil {
		size += b.state.Size()
	}
	if b.windows != nil {
		size += b.windows.Size()
	}
	b.stateBytes.Store(int64(size))
	if limit := b.settings.Load().maxStateBytes; size > limit {
		b.cancel(component.FatalError{Err: fmt.Errorf(
			"its state and open windows take %d bytes, which is over the limit of %d; add tasks or a `ttl`, or raise %s",
			size, limit, config.MaxStateBytes.Name)})
	}
}
