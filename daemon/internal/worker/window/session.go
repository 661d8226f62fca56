package window

import (
	"cmp"
	"slices"

	"rainband/multilang/component"
)

// This file has session windows. Each is one pane, and those of a group never overlap.

// addToSession keeps a record unless its session would have closed, and reports whether it did.
func (w *Windows) addToSession(g *group, r record, closed int64) bool {
	if !w.eventTime { // the machine's clock may have been set back
		r.time = max(r.time, closed)
	}
	p := g.recent
	if p == nil || r.time < p.first || r.time > p.last || p.last+w.gap <= closed {
		near := w.paneUpTo(g, r.time+w.gap-1)
		joinsOpen := near != nil && near.last+w.gap > max(r.time, closed)
		if r.time+w.gap <= closed && !joinsOpen {
			return false
		}
		p = w.sessionOver(g, near, r.time, r.time, closed)
	}
	g.recent = p
	w.put(g, p, r)
	w.reschedule(g)
	return true
}

// sessionOver returns the session for tuples from first to last, having merged every open one that they
// touch. near is the last session that starts less than a gap after them, or nil.
func (w *Windows) sessionOver(g *group, near *pane, first, last, closed int64) *pane {
	if near != nil && near.first <= first && near.last+w.gap > max(first, closed) {
		return near
	}
	merged := &pane{first: first, last: last}
	for ; near != nil && near.last+w.gap > first; near = w.paneUpTo(g, near.start) {
		if w.unlinkPane(g, near); near.last+w.gap <= closed {
			w.seal(g, near)
		} else {
			merged.absorb(near)
		}
	}
	merged.start = merged.first
	w.insertPane(g, merged)
	return merged
}

func (p *pane) absorb(other *pane) {
	p.first, p.last = min(p.first, other.first), max(p.last, other.last)
	if len(p.chunks) < len(other.chunks) {
		p.chunks, other.chunks = other.chunks, p.chunks
	}
	if p.chunks = append(p.chunks, other.chunks...); len(other.chunks) > 0 {
		p.chunks[len(p.chunks)-1].open = false // later tuples must go to a chunk that is newer than all of these
	}
}

// seal gives a session that has closed, but not yet fired, a group of its own, where a new one cannot join it.
func (w *Windows) seal(from *group, p *pane) {
	g := w.newGroup(from.key, from.hash)
	g.sealed = p.chunks[0].id
	for _, c := range p.chunks {
		c.group = g
		w.unsaved.touch(c)
	}
	w.insertPane(g, p)
	w.reschedule(g)
}

func (w *Windows) fireSession(g *group, due *component.Tuples) {
	p := g.oldest
	slices.SortFunc(p.chunks, func(a, b *chunk) int { return cmp.Compare(a.id, b.id) })
	w.emitSpan(due, g, p.start, g.due)
	w.dropPane(g, p)
	w.reschedule(g)
}
