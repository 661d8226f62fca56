package window

import "rainband/multilang/component"

// This file has count windows. A group numbers its tuples from 0, and a window ends at each multiple of the
// slide. In event time, tuples first wait in panes until the watermark has settled their order.

func (w *Windows) addCounted(g *group, r record) {
	w.countedPane(g)
	r.time, r.behind = g.counted.last+1, 0
	if w.put(g, g.counted, r); w.countIsDue(g) {
		w.setDue(g, dawn)
	}
}

func (w *Windows) countedPane(g *group) *pane {
	if g.counted == nil {
		g.counted = &pane{last: max(g.fired, 0) - 1}
		w.size += paneOverhead
	}
	return g.counted
}

// countIsDue reports whether a group's next window is full, or can get no fuller: the group came
// from a task that is gone, and has no key that would bring it more.
func (w *Windows) countIsDue(g *group) bool {
	return g.counted.last+1 >= max(g.fired, 0)+w.step || g.oldest == nil && w.groups[g.key] != g
}

func (w *Windows) fireCounted(g *group, due *component.Tuples) {
	defer w.reschedule(g)
	if p := g.oldest; p != nil && g.due != dawn {
		for _, r := range w.gather(g, p.start, p.start+w.length) {
			w.addCounted(g, r)
		}
		w.clock.reach(p.start, p.start+w.length)
		w.dropPane(g, p)
		return
	}
	fired, total := max(g.fired, 0), g.counted.last+1
	end := fired + w.step
	if total > fired {
		w.emit(due, g, []byte("null"), []byte("null"), w.countedBefore(g, end))
	}
	if total < end { // that was the last
		w.trimCounted(g, total)
		return
	}
	w.trimCounted(g, end+w.step-w.tuples)
	w.moveCursor(g, end)
}

func (w *Windows) countedBefore(g *group, end int64) []record {
	w.records = w.records[:0]
	for _, c := range g.counted.chunks {
		for r := range c.records() {
			if r.time >= end {
				return w.records
			}
			w.records = append(w.records, r)
		}
	}
	return w.records
}

// trimCounted removes the tuples numbered below first. A saved chunk is not written again for that, as
// the group's cursor says the same.
func (w *Windows) trimCounted(g *group, first int64) {
	for p := g.counted; len(p.chunks) > 0; {
		c := p.chunks[0]
		data := reader{rest: c.data}
		if c.read(&data).time >= first {
			return
		}
		w.charge(c, len(data.rest)-len(c.data))
		if c.data = data.rest; len(c.data) == 0 {
			w.dropChunk(c)
			p.chunks[0], p.chunks = nil, p.chunks[1:]
		}
	}
	g.counted = nil
	w.size -= paneOverhead
}
