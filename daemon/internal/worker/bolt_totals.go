package worker

import (
	"errors"
	"fmt"
	"slices"

	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

// This file looks after a bolt with `finish` and no state, whose totals are only in its memory. They must
// never be taken for those of the whole input when they are not.

// holdsTotals reports whether the bolt is one whose memory alone holds what `finish` will emit.
func (b *boltLife) holdsTotals() bool { return b.traits.Finish && !b.finished && b.state == nil }
func (b *boltLife) keepsTotals() bool { return b.holdsTotals() && b.ackedAny }

// totalsAreOut reports whether the store may forget that the bolt had totals.
func (b *boltLife) totalsAreOut() bool { return b.finished && !b.split }

// finishesAt reports whether a marker calls for `finish`. At a pause, a bolt that has had no input has nothing to
// give out. So one that is restarted by a rollback, when it has already drained, does not finish again.
func (b *boltLife) finishesAt(marker checkpoint.Marker) bool {
	if marker == checkpoint.Suspend {
		return b.holdsTotals() && (b.ackedAny || b.held.tuples > 0)
	}
	return marker == checkpoint.Final && b.traits.Finish && !b.finished
}

// inheritTotals reports whether saved rows speak of totals that this task no longer has. That is an error
// unless the user has accepted it, which cannot cover a later rollback.
func (t *task) inheritTotals(rows []checkpoint.Task) (bool, error) {
	gone := slices.ContainsFunc(rows, func(row checkpoint.Task) bool {
		return row.Volatile && (row.Index == t.info.Index || row.Count != t.info.Count)
	})
	switch answer := t.flow.options.SplitTotals; {
	case gone && (answer == 0 || t.opened.Load()):
		return true, lostTotals(errors.New("its worker stopped"))
	case gone && answer == RefuseSplit:
		return true, fmt.Errorf("%w. To go on with totals of only the rest of the input, add --split-totals", lostTotals(errors.New("the last run stopped")))
	}
	return gone, nil
}

func lostTotals(how error) error {
	return component.FatalError{Err: fmt.Errorf("it keeps totals for `finish` in memory, and they were lost when %w; `state: true` would keep them", how)}
}
