package window

import (
	"strconv"

	"rainband/multilang/component"
)

// This file has time windows. A tumbling one is a sliding one whose slide is its length.

// addToPane keeps a record for those of its windows that end after closed, and reports whether there are any.
func (w *Windows) addToPane(g *group, r record, closed int64) bool {
	if !w.eventTime { // the machine's clock may have been set back
		r.time = max(r.time, closed, w.firedTime(g)-w.length+w.slide)
	}
	closed = max(closed, w.firedTime(g))
	start := floorDiv(r.time, w.slide) * w.slide
	if start+w.length <= closed {
		return false
	}
	r.behind = max(closed-r.time, 0)
	w.put(g, w.paneAt(g, start), r)
	if end := r.time + r.behind; end < g.due {
		w.setDue(g, min(g.due, w.endAfter(end)))
	}
	return true
}

// firedTime returns the end of the last time window that a group fired.
func (w *Windows) firedTime(g *group) int64 {
	if w.tuples > 0 {
		return dawn
	}
	return g.fired
}

func (w *Windows) paneAt(g *group, start int64) *pane {
	if g.recent == nil || g.recent.start != start {
		if g.recent = w.paneUpTo(g, start); g.recent == nil || g.recent.start != start {
			g.recent = &pane{start: start, first: never, last: dawn}
			w.insertPane(g, g.recent)
		}
	}
	return g.recent
}

func (w *Windows) fireSlide(g *group, due *component.Tuples) {
	start, end := g.due-w.length, g.due
	w.emitSpan(due, g, start, end)
	if g.oldest.start <= start {
		w.dropPane(g, g.oldest)
	}
	if w.slide < w.length {
		w.moveCursor(g, end)
	}
	w.reschedule(g)
}

// emitSpan adds a group's window [start, end) to due, and closes it.
func (w *Windows) emitSpan(due *component.Tuples, g *group, start, end int64) {
	var from, to [20]byte
	w.emit(due, g, strconv.AppendInt(from[:0], start, 10), strconv.AppendInt(to[:0], end, 10), w.gather(g, start, end))
	w.clock.reach(start, end)
}
