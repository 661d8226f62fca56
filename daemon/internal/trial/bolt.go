package trial

import (
	"context"
	"fmt"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/sdk/transcript"
)

// Feed is what a bolt is given.
type Feed struct {
	From   component.Edge
	Tuples component.Tuples
	// Batch is the most tuples in one call, and Ticks how many ticks follow the last.
	Batch, Ticks int
}

// Bolt feeds a bolt its tuples, then the ticks, then the end of its input if it wants that.
// The error is for a bolt that broke or left tuples unsettled, not for one that failed some.
func Bolt(ctx context.Context, setup Setup, bolt component.Bolt, feed Feed) error {
	trial := &boltTrial{life: newLife(ctx, setup), bolt: bolt}
	return trial.end(trial.run(feed), bolt.Close)
}

type boltTrial struct {
	*life
	bolt  component.Bolt
	calls component.CallID
}

func (t *boltTrial) run(feed Feed) error {
	var traits component.BoltTraits
	if err := t.start(func() (err error) { traits, err = t.bolt.Open(t.ctx, t.Task, t.ledger); return err }); err != nil {
		return err
	}
	t.ledger.SetManualAck(traits.ManualAck)
	for from := 0; from < feed.Tuples.Len(); from += feed.Batch {
		if err := t.process(feed, from, min(from+feed.Batch, feed.Tuples.Len())); err != nil {
			return err
		}
	}
	for range feed.Ticks {
		if err := t.complete(0, 0, t.bolt.Tick); err != nil {
			return err
		}
	}
	if err := t.settle(); err != nil || !traits.Finish {
		return err
	}
	return t.complete(0, 0, t.bolt.Finish)
}

func (t *boltTrial) process(feed Feed, from, to int) error {
	batch := component.Batch{
		Component: feed.From.From, Stream: feed.From.Stream, Task: firstTask(t.Task, feed.From.From),
		First: component.TupleID(from + 1), Tuples: feed.Tuples.Slice(from, to),
	}
	for i, id := range batch.IDs() {
		t.ledger.Note(transcript.Event{Kind: Input, Input: uint64(id), Values: []byte(batch.Tuples.At(i))})
	}
	return t.complete(batch.First, to-from, func(call component.CallID) error { return t.bolt.Process(call, batch) })
}

// complete makes a call and waits for the bolt to close it.
func (t *boltTrial) complete(first component.TupleID, count int, method func(component.CallID) error) error {
	t.calls++
	t.ledger.Begin(t.calls, first, count)
	return t.call(func() error {
		err := method(t.calls)
		if err == nil {
			t.await(func() bool { calls, _ := t.ledger.Open(); return calls == 0 }, nil)
		}
		return err
	})
}

// settle waits for the tuples that the bolt still holds.
func (t *boltTrial) settle() error {
	if t.await(func() bool { _, inputs := t.ledger.Open(); return inputs == 0 }, time.After(t.Linger)) {
		return nil
	}
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	held := t.ledger.Pending()
	if len(held) == 0 {
		return nil
	}
	return fmt.Errorf("after %v it had neither acked nor failed %d of its inputs, the first being %d; "+
		"if it settles them on ticks pass --ticks N, or if it is slow, a longer --wait", t.Linger, len(held), held[0])
}
