package window

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/daemon/internal/worker/grouping"
	"rainband/multilang/component"
	"rainband/multilang/formats"
)

const wayOut = "put that back, or drop the bolt's saved state"

var errDamaged = errors.New("its saved windows are damaged; restore the store from a backup, or drop the bolt's saved state")

// piece is a saved entry of a group, read as far as its id.
type piece struct {
	kind, id, hash uint64
	reader
}

// apart names a group that gets no new tuples.
type apart struct {
	key          string
	hash, sealed uint64
}

// restorer holds the state of one restore.
type restorer struct {
	*Windows
	apart map[apart]*group
	// clocks has those of all the bolt's tasks, past and present.
	clocks  map[clockName]reading
	scratch *component.Tuples
}

func (w *Windows) restore(saved []checkpoint.Entry) error {
	r := restorer{w, map[apart]*group{}, map[clockName]reading{}, &component.Tuples{}}
	pieces := make([]piece, 0, len(saved))
	for _, entry := range saved {
		p, err := r.open(entry)
		if err != nil {
			return err
		}
		if p.kind != clockEntry {
			pieces = append(pieces, p)
			w.serial = max(w.serial, p.id)
		}
	}
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.id, b.id) })
	for i := range pieces {
		if err := r.place(&pieces[i]); err != nil {
			return err
		}
	}
	for _, g := range slices.Clone(w.agenda) {
		if g.counted != nil && g.fired > 0 {
			w.trimCounted(g, g.fired+w.step-w.tuples)
		}
		w.reschedule(g)
	}
	w.unsaved.reading, w.unsaved.staleClocks = w.clock.reading, r.staleClocks()
	return nil
}

// open checks the head of an entry. It applies a clock at once.
func (r restorer) open(entry checkpoint.Entry) (piece, error) {
	p := piece{hash: entry.Hash, reader: reader{rest: entry.Value}}
	if err := formats.Window.Check("a saved window", p.unsigned()); err != nil {
		return p, err
	}
	p.kind = p.unsigned()
	was := shape{length: p.signed(), slide: p.signed(), gap: p.signed(), tuples: p.signed(), step: p.signed(), eventTime: p.signed() != 0}
	switch {
	case p.broken || p.kind > countedEntry:
		return p, errDamaged
	case p.kind == clockEntry && was.eventTime != r.eventTime:
		return p, nil
	case p.kind == clockEntry:
		return p, r.inherit(&p.reader)
	case was != r.shape:
		return p, fmt.Errorf("it has open windows that were saved as %s; %s", was.describe(), wayOut)
	}
	p.id = p.unsigned()
	return p, nil
}

// inherit takes the clock of a task whose keys are now, in part, this one's.
func (r restorer) inherit(data *reader) error {
	index, count, saved := int(data.signed()), int(data.signed()), reading{data.signed(), data.signed()}
	if data.broken || index < 0 || index >= count || count > config.MaxTasks {
		return errDamaged
	}
	name := clockName{index, count}
	r.clocks[name] = saved
	if first, last := name.among(r.count); r.index < first || r.index > last {
		return nil
	}
	c := &r.clock
	if c.newest = max(c.newest, saved.newest); count == r.count {
		c.watermark = saved.watermark
		return nil
	}
	if c.inherited[count] == nil {
		c.inherited[count] = slices.Repeat([]int64{dawn}, count)
	}
	c.inherited[count][index] = saved.watermark
	return nil
}

func (r restorer) place(p *piece) error {
	key := p.bytes()
	if !json.Valid(key) {
		return errDamaged
	}
	if p.kind == cursorEntry {
		g := r.group(apart{string(key), p.hash, 0})
		if g.cursorID, g.fired = p.id, p.signed(); p.broken {
			return errDamaged
		}
		return nil
	}
	g := r.group(apart{string(key), p.hash, p.unsigned()})
	c := &chunk{id: p.id, group: g, base: p.signed(), counted: p.kind == countedEntry, stored: true}
	if err := r.readSenders(c, &p.reader); err != nil {
		return err
	}
	c.data = p.rest
	first, last := never, dawn
	for len(p.rest) > 0 {
		record := c.read(&p.reader)
		p.broken = p.broken || !r.isSound(record)
		first, last = min(first, record.time), max(last, record.time)
	}
	if p.broken || first > last {
		return errDamaged
	}
	into := r.paneFor(c, first, last)
	into.first, into.last, into.chunks = min(into.first, first), max(into.last, last), append(into.chunks, c)
	r.charge(c, chunkOverhead+len(c.data))
	return nil
}

// isSound checks a record as its sender did, since the store keeps no checksum.
func (r restorer) isSound(saved record) bool {
	r.scratch.Reset()
	return saved.from != nil && saved.time >= earliest && saved.time <= latest &&
		r.scratch.Append(saved.tuple) == nil && len(r.scratch.Check(saved.from.Fields)) == 0
}

func (r restorer) paneFor(c *chunk, first, last int64) *pane {
	switch g := c.group; {
	case c.counted:
		return r.countedPane(g)
	case r.gap > 0:
		return r.sessionOver(g, r.paneUpTo(g, last+r.gap-1), first, last, dawn)
	default:
		return r.paneAt(g, floorDiv(first, r.slide)*r.slide)
	}
}

// group finds or makes a group. Without a key, the tuples of another task stay apart from this one's.
func (r restorer) group(name apart) *group {
	keyed := r.clock.senders[0].key != nil
	if name.sealed == 0 && (keyed && name.hash == grouping.Hash([]byte(name.key)) || !keyed && name.key == noKey && name.hash == r.ownHash) {
		if r.groups[name.key] == nil {
			r.groups[name.key] = r.newGroup(name.key, name.hash)
		}
		return r.groups[name.key]
	}
	if r.apart[name] == nil {
		r.apart[name] = r.newGroup(name.key, name.hash)
		r.apart[name].sealed = name.sealed
	}
	return r.apart[name]
}

// readSenders finds today's tasks for those that sent a chunk's tuples.
func (r restorer) readSenders(c *chunk, data *reader) error {
	for count := data.unsigned(); count > 0; count-- {
		from, stream, layout, rank := data.bytes(), data.bytes(), data.unsigned(), data.unsigned()
		var found *sender
		for _, s := range r.clock.senders {
			if uint64(s.rank) <= rank && uint64(s.layout) == layout && s.Component == string(from) && s.Stream == string(stream) {
				found = s
			}
		}
		if data.broken {
			return errDamaged
		}
		if found == nil {
			return fmt.Errorf("its open windows hold tuples of stream %s of %s, which it no longer reads with the same fields; %s", stream, from, wayOut)
		}
		c.senders = append(c.senders, found)
	}
	return nil
}
