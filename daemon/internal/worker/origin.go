package worker

import (
	"sync"
	"time"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/worker/acker"
	"rainband/daemon/internal/worker/outage"
	"rainband/multilang/component"
)

// recordOverhead is roughly what tracking a record costs, in bytes.
const recordOverhead = 192

// emitted is the task's own copy of an emit, kept for replays.
type emitted struct {
	// label.own marks records that the task delivers to itself.
	label
	direct int
	tuples component.Tuples
	ids    recordIDs
	life   uint64 // which life of the spout made it
	// fresh says that none of its records can be a spout's own replay, which may need care.
	fresh bool
	// at is when a spout emitted it, by meter.Now.
	at time.Duration
	// only and settled are set for a dead letter that is being replayed: see [Worker.Inject].
	only    string
	settled func()
}

// tree is what an origin knows about one root. It is either a record, which is a tuple that the
// task made from nothing, or a join, which stands for outputs anchored to several inputs.
type tree struct {
	of       *emitted // nil for a join
	index    int
	care     care
	history  *outage.History // nil until it has failed
	replayed bool
	mark     *mark // nil unless the spout is resumable

	parents []update
}

func (t *tree) size() int { return len(t.of.tuples.At(t.index)) + recordOverhead }

func (t *tree) id() component.RecordID { return t.of.ids.at(t.index) }

// origin tracks the trees that one task roots, and decides what becomes of those that fail.
type origin struct {
	task *task

	mu    sync.Mutex
	trees acker.Table[tree]
	// records counts records that are in a tree, waiting for a replay or being dead-lettered.
	records, bytes int
	heard          bool   // since the backstop last looked
	edges          uint64 // of the tree being planted

	// life and traits are those of the spout that is running; results wait for it.
	life        uint64
	traits      component.SpoutTraits
	acks, fails []component.RecordID
	// watched is the records that the spout may emit again, having been told that they failed, by id.
	watched map[string]tree
	marks   []*mark // oldest first

	completed completions

	retries retryQueue
	doomed  []doomed
	replay  signal
	judge   outage.Judge
	// paused says that the judge's outage has been announced, and outageCause is its latest error.
	paused      bool
	outageCause string
}

// doomed is a record on its way to the dead letters.
type doomed struct {
	record tree
	letter deadletter.Letter
}

// track starts a tree for each tuple from up to to, which route then sends.
func (o *origin) track(of *emitted, from, to int, route func(index int, a anchor)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := from; i < to; i++ {
		record := tree{of: of, index: i}
		if len(o.watched) > 0 {
			earlier := o.watched[string(record.id())]
			record.care, record.mark = earlier.care, earlier.mark
			delete(o.watched, string(record.id()))
		}
		if o.traits.Resumable && record.mark == nil {
			record.mark = o.openMark()
			record.mark.pending++
		}
		o.count(&record)
		o.plant(record, route)
	}
	o.completed.flush(o.task)
}

func (o *origin) count(record *tree) {
	o.records++
	o.bytes += record.size()
}

// plant needs o.mu.
func (o *origin) plant(record tree, route func(index int, a anchor)) {
	o.edges = 0
	id := o.trees.Open(record)
	route(record.index, anchor{root{o.task.id, id}, record.care, &o.edges})
	if _, complete := o.trees.Update(id, o.edges); complete { // nothing subscribes
		o.succeed(&record)
		o.task.wake.raise()
	}
}

// feed makes records of tuples that the task has for its own bolt.
func (o *origin) feed(kind component.BatchKind, tuples component.Tuples) {
	if tuples.Len() > 0 {
		o.feedRecords(&emitted{label: label{from: o.task.id, kind: kind, own: true}, tuples: tuples})
	}
}

func (o *origin) feedRecords(of *emitted) {
	b := &batch{label: of.label, tuples: of.tuples}
	o.track(of, 0, of.tuples.Len(), func(_ int, a anchor) { b.addSpan(a, 1) })
	o.task.inbox.push(b)
}

// adopt makes a record of an input that failed, to be retried at this task.
func (o *origin) adopt(from *batch, position int, f failure) {
	record := tree{of: &emitted{label: from.label}, care: from.care}
	record.of.own = true
	record.of.tuples.AppendRange(&from.tuples, position, position+1)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.count(&record)
	o.retry(record, f)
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
	o.completed.flush(o.task)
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
		if record.of.at != 0 {
			o.completed.note(o.task, record.of.at)
		}
	}
	if record.replayed {
		o.judge.Resume()
		o.followJudge()
	}
	o.release(record, true)
}

// release forgets a record, and queues the result for a spout that wants it. It needs o.mu.
func (o *origin) release(record *tree, acked bool) {
	o.records--
	o.bytes -= record.size()
	if record.of.settled != nil {
		record.of.settled()
	}
	if acked && record.mark != nil {
		record.mark.pending--
	}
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
	for _, record := range o.watched { // the new life starts before them, so its marks will cover them
		if record.mark != nil {
			o.marks = nil
		}
	}
	o.traits, o.acks, o.fails, o.watched = traits, nil, nil, nil
	return o.life
}

// ackAtOnce is for records that have no tree.
func (o *origin) ackAtOnce(ids ...component.RecordID) {
	defer o.task.wake.raise()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.acks = append(o.acks, ids...)
}

// request returns the spout's next turn: its results, and up to want tuples if there is room.
func (o *origin) request(want int) component.Request {
	want = o.admit(want)
	o.mu.Lock()
	defer o.mu.Unlock()
	request := component.Request{Max: want, Acks: o.acks, Fails: o.fails}
	o.acks, o.fails = nil, nil
	return request
}

// admit returns how many of want new tuples the task may take on.
func (o *origin) admit(want int) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	limits := o.task.settings.Load()
	if limits.maxPending > 0 && o.task.isSpout() {
		want = max(min(want, limits.maxPending-o.records), 0)
	}
	if o.bytes >= limits.maxBytes {
		want = 0
	}
	return o.judge.Admit(want)
}

// hasRoom reports whether the size of the unsettled records lets the task take on more.
func (o *origin) hasRoom() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.bytes < o.task.settings.Load().maxBytes
}

// full reports whether the task should make no more records of its own for now.
func (o *origin) full() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.bytes >= min(o.task.settings.Load().maxBytes, queuedCalls*maxBatchBytes)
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
