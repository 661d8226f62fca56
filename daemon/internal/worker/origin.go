package worker

import (
	"sync"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/worker/acker"
	"rainband/multilang/component"
)

// recordOverhead is roughly what tracking a record costs, in bytes.
const recordOverhead = 128

// emitted is the task's own copy of an emit, kept for replays.
type emitted struct {
	stream string
	direct int
	tuples component.Tuples
	ids    []component.RecordID
	life   uint64 // which life of the spout made it
}

// tree is what an origin knows about one root. It is either a record, which is a tuple that the
// task made from nothing, or a join, which stands for outputs anchored to several inputs.
type tree struct {
	of       *emitted // nil for a join
	index    int
	care     care
	attempts int
	replayed bool

	parents []update
}

func (t *tree) size() int { return len(t.of.tuples.At(t.index)) + recordOverhead }

func (t *tree) id() component.RecordID {
	if t.of.ids == nil {
		return nil
	}
	return t.of.ids[t.index]
}

// origin tracks the trees that one task roots, and decides what becomes of those that fail.
type origin struct {
	task *task

	mu    sync.Mutex
	trees acker.Table[tree]
	// records counts records that are in a tree, waiting for a replay or being dead-lettered.
	records, bytes int
	heard          bool // since the backstop last looked

	// life and traits are those of the spout that is running; results wait for it.
	life        uint64
	traits      component.SpoutTraits
	acks, fails []component.RecordID
	// watched is the care for ids that the spout may emit again, having been told that they failed.
	watched map[string]care

	retries retryQueue
	doomed  []doomed
	outage  outage
	replay  signal
}

// doomed is a record on its way to the dead letters.
type doomed struct {
	record tree
	letter deadletter.Letter
}

// track starts a tree for each tuple from up to to, and routes it.
func (o *origin) track(out *outbox, dest destination, of *emitted, from, to int, receivers [][]int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := from; i < to; i++ {
		record := tree{of: of, index: i}
		if len(o.watched) > 0 {
			record.care = o.watched[string(record.id())]
			delete(o.watched, string(record.id()))
		}
		o.records++
		o.bytes += record.size()
		o.plant(out, dest, record, receivers)
	}
}

// plant needs o.mu.
func (o *origin) plant(out *outbox, dest destination, record tree, receivers [][]int) {
	var edges uint64
	id := o.trees.Open(record)
	out.add(dest, &record.of.tuples, record.index, record.index+1, anchor{root{o.task.id, id}, record.care, &edges}, receivers)
	if _, complete := o.trees.Update(id, edges); complete { // nothing subscribes
		o.succeed(&record)
		o.task.wake.raise()
	}
}

// join starts a tree that holds edges of its parents until it is complete. route emits into it, and
// returns the edges that it made.
func (o *origin) join(parents []update, route func(root) uint64, told *news) {
	o.mu.Lock()
	defer o.mu.Unlock()
	id := o.trees.Open(tree{parents: parents})
	if _, complete := o.trees.Update(id, route(root{o.task.id, id})); complete {
		told.updates = append(told.updates, parents...)
	}
}

// hear applies news, and returns what follows from it for the parents of joins.
func (o *origin) hear(n *news) (onward news) {
	defer o.task.wake.raise()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.heard = true
	for _, f := range n.failures {
		o.fail(f, &onward)
	}
	for _, u := range n.updates {
		switch done, complete := o.trees.Update(u.root.id, u.edges); {
		case !complete:
		case done.of == nil:
			onward.updates = append(onward.updates, done.parents...)
		default:
			o.succeed(&done)
		}
	}
	return onward
}

// loseAll fails every open tree, through no fault of its own.
func (o *origin) loseAll() (onward news) {
	defer o.task.wake.raise()
	o.mu.Lock()
	defer o.mu.Unlock()
	for id := range o.trees.IDs() {
		o.fail(failure{root: root{o.task.id, id}}, &onward)
	}
	return onward
}

// fail needs o.mu.
func (o *origin) fail(f failure, onward *news) {
	failed, found := o.trees.Remove(f.root.id)
	switch {
	case !found:
	case failed.of != nil:
		o.retry(failed, f)
	default:
		if f.crowd > 0 {
			f.crowd = max(f.crowd, len(failed.parents))
		}
		for _, parent := range failed.parents {
			f.root = parent.root
			onward.failures = append(onward.failures, f)
		}
	}
}

// succeed needs o.mu.
func (o *origin) succeed(record *tree) {
	if o.task.isSpout() {
		o.task.acked.Add(1)
	}
	if record.replayed {
		o.endOutage()
	}
	o.release(record, true)
}

// release forgets a record, and queues the result for a spout that wants it. It needs o.mu.
func (o *origin) release(record *tree, acked bool) {
	o.records--
	o.bytes -= record.size()
	switch {
	case record.of.life != o.life:
	case !acked:
		o.fails = append(o.fails, record.id())
	case o.traits.Acks:
		o.acks = append(o.acks, record.id())
	}
}

// attach directs results to a new life of the spout, or to nobody, and returns that life's number.
// The worker replays what earlier lives left pending.
func (o *origin) attach(traits component.SpoutTraits) uint64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.life++
	o.traits, o.acks, o.fails, o.watched = traits, nil, nil, nil
	return o.life
}

// ackAtOnce is for a topology that does not track.
func (o *origin) ackAtOnce(id component.RecordID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.traits.Acks {
		o.acks = append(o.acks, id)
	}
}

// request returns the spout's next turn: its results, and up to want tuples if there is room.
func (o *origin) request(want int) component.Request {
	o.mu.Lock()
	defer o.mu.Unlock()
	limits := o.task.settings.Load()
	if limits.maxPending > 0 {
		want = max(min(want, limits.maxPending-o.records), 0)
	}
	if o.bytes >= limits.maxBytes {
		want = 0
	}
	if o.outage.active() {
		want = min(want, o.outage.freshRecords)
		o.outage.freshRecords = 0
	}
	request := component.Request{Max: want, Acks: o.acks, Fails: o.fails}
	o.acks, o.fails = nil, nil
	return request
}

// pending returns the number of unsettled records, and whether nothing at all is outstanding.
func (o *origin) pending() (records int, settled bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.records, o.records+o.trees.Len()+len(o.acks)+len(o.fails) == 0
}

// stalled reports whether trees are open and nothing was heard of any since the last call.
func (o *origin) stalled() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	heard := o.heard
	o.heard = false
	return !heard && o.trees.Len() > 0
}
