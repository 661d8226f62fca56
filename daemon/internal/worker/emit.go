package worker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
	"unicode/utf8"

	"rainband/daemon/internal/deadletter"
	"rainband/multilang/component"
)

// checked is an emission whose destination is known, with what is wrong with any of its tuples.
type checked struct {
	*component.Emission
	dest      destination
	problems  map[int]error
	receivers [][]int
	// kept says that the tuples are the task's own copy, and that any receivers are already chosen.
	kept bool
}

// check needs t.mu.
func (t *task) check(emission *component.Emission) checked {
	e := checked{Emission: emission}
	count := emission.Tuples.Len()
	if emission.WantTasks {
		e.receivers = make([][]int, count)
	}
	var err error
	if e.dest, err = t.out.resolve(emission.Stream, emission.Task); err == nil {
		e.problems = emission.Tuples.Check(e.dest.stream.fields)
		emission.Tuples.SetWidth(len(e.dest.stream.fields))
	} else {
		e.problems = map[int]error{}
		for i := range count {
			e.problems[i] = err
		}
	}
	t.offerToTaps(&e)
	for i := 0; t.settings.Load().debug && i < count; i++ {
		t.log.Info(fmt.Sprintf("emit %s %.1000s", e.streamName(), emission.Tuples.At(i)))
	}
	return e
}

func (e *checked) streamName() string {
	if e.Stream == "" {
		return component.DefaultStream
	}
	return e.Stream
}

// problem returns what is wrong with the first bad tuple from up to to, if there is one.
func (e *checked) problem(from, to int) error {
	for i := from; len(e.problems) > 0 && i < to; i++ {
		if err := e.problems[i]; err != nil {
			return fmt.Errorf("cannot emit %.200s: %w", bytes.ToValidUTF8(e.Tuples.At(i), []byte("\uFFFD")), err)
		}
	}
	return nil
}

// keep prepares an emission to be sent later.
func (t *task) keep(e *checked) {
	e.Tuples, e.kept = e.lasting(), true
	for i := range e.receivers {
		if e.problems[i] == nil {
			e.receivers[i] = e.dest.choose(e.Tuples.At(i))
		}
	}
}

// route puts tuples in the outbox, and send counts them too. They need t.mu.
func (t *task) route(e *checked, from, to int, a anchor) {
	if !e.kept || e.receivers == nil {
		t.out.add(e.dest, &e.Tuples, from, to, a, e.receivers)
		return
	}
	for i := from; i < to; i++ {
		for _, receiver := range e.receivers[i] {
			t.out.put(t.out.lanes[receiver], e.dest.stream, &e.Tuples, i, i+1, a, nil)
		}
	}
}

func (t *task) send(e *checked, from, to int, a anchor) {
	t.route(e, from, to, a)
	t.countEmitted(e, to-from)
}

// emitRecords emits tuples that come from no input. isTracked picks those that get a tree. A bad
// one has no input to fail, so it is dead-lettered. It needs t.mu.
func (t *task) emitRecords(e *checked, from, to int, of *emitted, isTracked func(i int) bool) {
	var unused uint64
	for from < to {
		if err := e.problem(from, from+1); err != nil {
			t.report(err)
			t.letters = append(t.letters, t.letterFor(t.spec.ID, e.streamName(), e.Tuples.At(from), err))
			from++
			continue
		}
		tracked, end := isTracked(from), from+1
		for end < to && isTracked(end) == tracked && (e.problems == nil || e.problems[end] == nil) {
			end++
		}
		if tracked {
			if of.tuples.Len() == 0 {
				of.from, of.stream, of.direct, of.tuples = t.id, e.streamName(), e.Task, e.lasting()
			}
			t.origin.track(of, from, end, t.router(e, of, from, end))
			t.countEmitted(e, end-from)
		} else {
			t.send(e, from, end, anchor{care: care{overtaking: t.flow.exactlyOnce && !t.isSpout()}, edges: &unused})
		}
		from = end
	}
}

// lasting returns the tuples in memory that outlasts the emit.
func (e *checked) lasting() (own component.Tuples) {
	if e.Immutable || e.kept {
		return e.Tuples.Slice(0, e.Tuples.Len())
	}
	own.AppendRange(&e.Tuples, 0, e.Tuples.Len())
	return own
}

// router returns what sends each of a run of records. It must be called for all of them, in order.
func (t *task) router(e *checked, of *emitted, from, to int) func(index int, a anchor) {
	if of.fresh && e.receivers == nil {
		if batches := t.out.share(e.dest, of.tuples.Slice(from, to)); batches != nil {
			return func(_ int, a anchor) {
				for _, b := range batches {
					b.addSpan(a, 1)
				}
			}
		}
	}
	return func(i int, a anchor) { t.route(e, i, i+1, a) }
}

// letterFor describes a record that this task gives up on at once.
func (t *task) letterFor(source, stream string, text []byte, cause error) deadletter.Letter {
	letter := deadletter.Letter{Time: time.Now(), Component: source, Stream: stream, FailedIn: t.spec.ID, Attempts: 1, Cause: cause.Error()}
	if json.Valid(text) && utf8.Valid(text) {
		letter.Tuple = bytes.Clone(text)
	} else {
		letter.Raw = bytes.Clone(text)
	}
	return letter
}
