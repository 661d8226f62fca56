package worker

import (
	"container/heap"
	"fmt"
	"time"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/worker/meter"
	"rainband/daemon/internal/worker/outage"
	"rainband/multilang/component"
)

const (
	// narrowing is how much smaller the calls get each time replayed records fail together. Halving saves no
	// more calls than this does, and takes twice the rounds, each of which may cost a restart.
	narrowing = 4
	// maxWatched bounds the ids remembered for a spout that may never emit them again.
	maxWatched = 1 << 16
	// maxReplayRun bounds the records replayed between two flushes.
	maxReplayRun = 1024
)

// needsInput reports whether only new records can show what is wrong with those that have failed.
func (o *origin) needsInput() (paused, inDoubt bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	out, _ := o.judge.Outage()
	return out != 0, o.judge.InDoubt(meter.Now())
}

// retry decides what becomes of a failed record. It needs o.mu.
func (o *origin) retry(record tree, f failure) {
	if o.task.isSpout() {
		o.task.failed.Add(1)
	}
	blamed := f.crowd == 1 || (f.crowd > 1 && record.care.limit == 1)
	switch {
	case blamed:
		record.care = care{limit: 1, suspect: true}
	case f.crowd > 1 && record.care.limit == 0: // most failures pass, and each group may have to wait for a tick
		record.care.limit = f.crowd / 2
	case f.crowd > 1:
		record.care.limit = max(record.care.and(care{limit: f.crowd}).limit/narrowing, 1)
	}
	if o.traits.Fails && record.of.life == o.life {
		if o.watched == nil || len(o.watched) >= maxWatched {
			o.watched = map[string]tree{}
		}
		o.watched[string(record.id())] = tree{care: record.care, mark: record.mark}
		o.release(&record, false)
		return
	}
	if record = record.detached(); record.history == nil {
		record.history = &outage.History{}
	}
	heard, now := outage.Failure{Alone: blamed, Report: f.report}, meter.Now()
	if f.crowd > 0 {
		heard.Task = f.task
	}
	if wait, condemned := o.judge.Rule(record.history, heard, o.policy(f.task), now); condemned {
		o.doomed = append(o.doomed, doomed{record, o.letter(&record, f)})
	} else {
		heap.Push(&o.retries, waiting{record, now + wait})
	}
	if o.followJudge(); heard.Task != 0 && f.report.State == outage.Out {
		o.outageCause = f.cause
	}
	o.replay.raise()
}

// policy is the retry policy for a record of this origin that failed at a task.
func (o *origin) policy(task int) outage.Policy {
	set := firstSet(o.task.flow.retries[o.task.flow.owners[task]], o.task.settings.Load().retry)
	return outage.Policy{Attempts: set.Attempts, Pause: func(failures int) time.Duration { return backoff(set.Backoff, set.MaxBackoff, failures) }}
}

// detached returns the record with a copy of its tuple, so that it does not pin a whole emit while it waits.
func (t *tree) detached() tree {
	record := *t
	if t.of.tuples.Len() > 1 {
		record.of, record.index = &emitted{label: t.of.label, direct: t.of.direct, life: t.of.life}, 0
		record.of.tuples.AppendRange(&t.of.tuples, t.index, t.index+1)
		record.of.ids = cloneIDs([]component.RecordID{t.id()})
	}
	return record
}

func (o *origin) letter(record *tree, f failure) deadletter.Letter {
	return deadletter.Letter{
		Time: time.Now(), Component: o.task.flow.owners[record.of.from], Stream: record.of.streamName(), FailedIn: o.task.flow.owners[f.task],
		ID: record.id(), Tuple: []byte(record.of.tuples.At(record.index)), Cause: f.cause,
		Attempts: o.policy(f.task).Attempts, // any more were inconclusive, and do not count
	}
}

// followJudge announces the start or the end of an outage. It needs o.mu.
func (o *origin) followJudge() {
	switch out, _ := o.judge.Outage(); {
	case out != 0 && !o.paused:
		o.paused = true
		o.task.log.Warn("input is paused: every record is failing in " + o.task.flow.owners[out])
	case out == 0 && o.paused:
		o.paused = false
		o.task.log.Info("input resumes")
		o.replay.raise()
	}
}

// replayLoop sends failed records again when they are due, and writes dead letters.
func (o *origin) replayLoop() error {
	w := o.task.flow
	var out *outbox // made on first use, since most tasks never replay
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		select {
		case <-o.replay:
		case <-timer.C:
		case <-w.running.Done():
			return nil
		}
		if out == nil {
			out = newOutbox(w.Worker, o.task.spec, o.task.id)
		}
		if err := o.bury(); err != nil {
			return err
		}
		if err := o.giveUp(); err != nil {
			return err
		}
		timer.Reset(o.replayDue(out))
		w.send(o.task.countSent(out.take()), 0, nil) // only at-least-once replays to other tasks, and it has one phase
	}
}

// replayDue routes the records that are due, and returns how long until the next is.
func (o *origin) replayDue(out *outbox) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := meter.Now()
	if o.paused {
		return o.probe(out, now)
	}
	for range maxReplayRun {
		if len(o.retries) == 0 {
			return time.Hour
		}
		if wait := o.retries[0].due - now; wait > 0 {
			return wait
		}
		o.replayFirst(out)
	}
	return 0
}

func (o *origin) probe(out *outbox, now time.Duration) time.Duration {
	task, _ := o.judge.Outage()
	var first *outage.History
	if len(o.retries) > 0 {
		first = o.retries[0].record.history
	}
	try, wait := o.judge.Probe(o.policy(task), first, now)
	if o.task.wake.raise(); try {
		o.retries[0].record.care.limit = 1
		o.replayFirst(out)
	}
	return min(wait, time.Second) // so that giveUp is punctual
}

func (o *origin) replayFirst(out *outbox) {
	record := o.retries[0].record
	heap.Pop(&o.retries)
	if !record.replayed {
		record.replayed = true
		if !o.task.flow.exactlyOnce { // there a retry repeats nothing
			o.task.replayed.Add(1)
		}
	}
	of := record.of
	if !of.own {
		dest, _ := out.resolve(of.stream, of.direct) // it resolved the first time
		if of.only != "" {
			dest = dest.only(o.task.flow.owners, of.only)
		}
		o.plant(record, func(i int, a anchor) { out.add(dest, &of.tuples, i, i+1, a, nil) })
		return
	}
	b := &batch{label: of.label, tuples: of.tuples.Slice(record.index, record.index+1)}
	b.care = record.care
	o.plant(record, func(_ int, a anchor) { b.addSpan(a, 1) })
	o.task.inbox.push(b)
}

// bury writes the dead letters, and only then lets their records go.
func (o *origin) bury() error {
	o.mu.Lock()
	dead := o.doomed
	o.doomed = nil
	o.mu.Unlock()
	letters := make([]deadletter.Letter, len(dead))
	for i := range dead {
		letters[i] = dead[i].letter
	}
	if err := o.task.keepLetters(letters); err != nil {
		return err
	}
	defer o.task.wake.raise()
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := range dead {
		o.release(&dead[i].record, true)
	}
	return nil
}

// losesPatience reports whether this is a run whose input will end, and an outage has lasted too long for it.
func (f *flow) losesPatience(since time.Time) bool {
	return f.options.GiveUp && time.Since(since) >= f.patience && f.willEnd()
}

// giveUp returns an error once an outage is not to be waited out.
func (o *origin) giveUp() error {
	w := o.task.flow
	o.mu.Lock()
	defer o.mu.Unlock()
	task, since := o.judge.Outage()
	if task == 0 || !w.losesPatience(time.Now().Add(since-meter.Now())) {
		return nil
	}
	return fmt.Errorf("every record has been failing in %s for %s (%s), so %d are left unprocessed: %s",
		w.owners[task], w.patience, config.OutagePatience.Name, o.records, o.outageCause)
}

type waiting struct {
	record tree
	due    time.Duration // by meter.Now
}

// retryQueue is a heap of records by when they are due.
type retryQueue []waiting

func (q *retryQueue) Len() int           { return len(*q) }
func (q *retryQueue) Less(i, j int) bool { return (*q)[i].due < (*q)[j].due }
func (q *retryQueue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }

func (q *retryQueue) Push(item any) {
	if entry, ok := item.(waiting); ok {
		*q = append(*q, entry)
	}
}

// Pop discards the entry; callers read it first.
func (q *retryQueue) Pop() any {
	last := len(*q) - 1
	(*q)[last], *q = waiting{}, (*q)[:last]
	return nil
}
