package window

import (
	"cmp"
	"container/heap"
	"slices"
)

// Roughly what each piece takes in memory, besides its text.
const (
	groupOverhead = 176
	paneOverhead  = 96
	chunkOverhead = 112
)

const paneTreeDegree = 32

// group is the tuples of one key.
type group struct {
	key    string
	hash   uint64
	serial uint64
	// due is when the group next has something to do, and place its index in the agenda.
	due   int64
	place int
	// oldest is its first pane, and recent the one last added to. counted is the tuples of count windows.
	oldest, recent, counted *pane
	// fired is the end of the last window that it fired, or dawn. It is saved as the entry cursorID.
	fired    int64
	cursorID uint64
	moved    bool
	// sealed marks a closed session that has been taken from its key's group, and is the same in all its chunks.
	sealed uint64
}

// pane is tuples of a group that leave together. first and last bound their times.
type pane struct {
	// start orders the panes of a group.
	start, first, last int64
	chunks             []*chunk
}

// paneRef is a pane's place in the tree that holds those of all groups.
type paneRef struct {
	group uint64
	start int64
	pane  *pane
}

func (a paneRef) less(b paneRef) bool {
	return a.group < b.group || a.group == b.group && a.start < b.start
}

func (w *Windows) nextSerial() uint64 {
	w.serial++
	return w.serial
}

func (w *Windows) newGroup(key string, hash uint64) *group {
	g := &group{key: key, hash: hash, serial: w.nextSerial(), due: never, fired: dawn}
	heap.Push(&w.agenda, g)
	w.size += groupOverhead + len(key)
	return g
}

// reschedule works out when a group is next due, or removes it if it is empty.
func (w *Windows) reschedule(g *group) {
	switch {
	case g.oldest == nil && g.counted == nil:
		heap.Remove(&w.agenda, g.place)
		if w.groups[g.key] == g {
			delete(w.groups, g.key)
		}
		w.size -= groupOverhead + len(g.key)
		w.unsaved.forget(g.hash, g.cursorID)
		g.moved = false
	case g.counted != nil && w.countIsDue(g):
		w.setDue(g, dawn)
	case g.oldest == nil:
		w.setDue(g, never)
	case w.gap > 0:
		w.setDue(g, g.oldest.last+w.gap)
	default:
		w.setDue(g, w.endAfter(max(g.oldest.first, w.firedTime(g))))
	}
}

func (w *Windows) setDue(g *group, due int64) {
	if g.due != due {
		g.due = due
		heap.Fix(&w.agenda, g.place)
	}
}

// moveCursor records that a group has fired its windows up to end.
func (w *Windows) moveCursor(g *group, end int64) {
	if g.fired = end; !g.moved && (g.oldest != nil || g.counted != nil) {
		g.moved = true
		w.unsaved.cursors = append(w.unsaved.cursors, g)
	}
}

func (w *Windows) insertPane(g *group, p *pane) {
	w.panes.ReplaceOrInsert(paneRef{g.serial, p.start, p})
	if g.oldest == nil || p.start < g.oldest.start {
		g.oldest = p
	}
	w.size += paneOverhead
}

// unlinkPane takes a pane from its group, and leaves its chunks as they are.
func (w *Windows) unlinkPane(g *group, p *pane) {
	w.panes.Delete(paneRef{group: g.serial, start: p.start})
	if g.recent == p {
		g.recent = nil
	}
	if g.oldest == p {
		g.oldest = nil
		w.panes.AscendRange(paneRef{group: g.serial, start: p.start}, paneRef{group: g.serial, start: never}, func(next paneRef) bool {
			g.oldest = next.pane
			return false
		})
	}
	w.size -= paneOverhead
}

func (w *Windows) dropPane(g *group, p *pane) {
	w.unlinkPane(g, p)
	for _, c := range p.chunks {
		w.dropChunk(c)
	}
}

// paneUpTo returns the last pane of a group that starts at or before a time, or nil.
func (w *Windows) paneUpTo(g *group, at int64) (found *pane) {
	if g.oldest != nil && g.oldest.start <= at {
		w.panes.DescendLessOrEqual(paneRef{group: g.serial, start: at}, func(ref paneRef) bool {
			found = ref.pane
			return false
		})
	}
	return found
}

// gather returns a group's records that belong to the window [start, end), in the order of time and then of
// arrival. They are valid until the next call.
func (w *Windows) gather(g *group, start, end int64) []record {
	records := w.records[:0]
	w.panes.AscendRange(paneRef{group: g.serial, start: start}, paneRef{group: g.serial, start: end}, func(ref paneRef) bool {
		for _, c := range ref.pane.chunks {
			for r := range c.records() {
				if r.time+r.behind < end {
					records = append(records, r)
				}
			}
		}
		return true
	})
	w.records = records
	if !slices.IsSortedFunc(records, func(a, b record) int { return cmp.Compare(a.time, b.time) }) {
		for i := range records {
			records[i].behind = int64(i) // it has served, and makes the faster sort stable
		}
		slices.SortFunc(records, func(a, b record) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.behind, b.behind)) })
	}
	return records
}

// agenda is a heap of all groups, the first due on top.
type agenda []*group

func (a *agenda) Len() int { return len(*a) }

func (a *agenda) Less(i, j int) bool {
	x, y := (*a)[i], (*a)[j]
	return x.due < y.due || x.due == y.due && x.serial < y.serial
}

func (a *agenda) Swap(i, j int) {
	groups := *a
	groups[i], groups[j] = groups[j], groups[i]
	groups[i].place, groups[j].place = i, j
}

func (a *agenda) Push(item any) {
	g, _ := item.(*group)
	g.place = len(*a)
	*a = append(*a, g)
}

func (a *agenda) Pop() any {
	last := len(*a) - 1
	g := (*a)[last]
	(*a)[last], *a = nil, (*a)[:last]
	return g
}
