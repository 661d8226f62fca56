package trial

import (
	"context"
	"fmt"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
	"rainband/multilang/sdk/transcript"
)

// Feed is what a bolt is given.
type Feed struct {
	From   component.Edge
	Tuples component.Tuples
	// Batch is the most tuples in one call, and Ticks how many ticks follow the last.
	Batch, Ticks int
	// Window is the bolt's, if it has one. Expire lets every key of its state outlive its ttl after the ticks.
	Window *topology.Window
	Expire bool
}

// Bolt feeds a bolt its tuples, then the ticks, then the end of its input if it wants that.
// The error is for a bolt that broke or left tuples unsettled, not for one that failed some.
func Bolt(ctx context.Context, setup Setup, bolt component.Bolt, feed Feed) error {
	trial := &boltTrial{life: newLife(ctx, setup), bolt: bolt}
	if setup.Task.State {
		trial.keepState()
	}
	return trial.end(trial.run(feed), bolt.Close)
}

type boltTrial struct {
	*life
	bolt  component.Bolt
	calls component.CallID
	// inputs is the id of the latest input, window or expired key.
	inputs component.TupleID
	keeper *transcript.Keeper
}

func (t *boltTrial) run(feed Feed) error {
	var traits component.BoltTraits
	if err := t.start(func() (err error) { traits, err = t.bolt.Open(t.ctx, t.Task, t.ledger); return err }); err != nil {
		return err
	}
	t.ledger.SetManualAck(traits.ManualAck)
	if err := t.checkFit(traits); err != nil {
		return err
	}
	if err := t.process(feed); err != nil {
		return err
	}
	for range feed.Ticks {
		if err := t.complete(0, 0, t.bolt.Tick); err != nil {
			return err
		}
		if _, err := t.correct(); err != nil {
			return err
		}
	}
	if feed.Expire {
		if err := t.expire(traits); err != nil {
			return err
		}
	}
	if err := t.settle(); err != nil || !traits.Finish {
		return err
	}
	return t.complete(0, 0, t.bolt.Finish)
}

func (t *boltTrial) process(feed Feed) (err error) {
	if feed.Window != nil {
		return t.processWindows(*feed.Window, feed)
	}
	for from := 0; from < feed.Tuples.Len() && err == nil; from += feed.Batch {
		err = t.deliver(t.input(feed, from, min(from+feed.Batch, feed.Tuples.Len())))
	}
	return err
}

// input shows some of the feed's tuples, and returns them as a batch.
func (t *boltTrial) input(feed Feed, from, to int) component.Batch {
	batch := component.Batch{
		Component: feed.From.From, Stream: feed.From.Stream, Task: firstTask(t.Task, feed.From.From), Tuples: feed.Tuples.Slice(from, to),
	}
	t.show(Input, &batch)
	return batch
}

// show numbers the tuples of a batch, and records them.
func (t *boltTrial) show(kind transcript.Kind, batch *component.Batch) {
	batch.First = t.inputs + 1
	for i, id := range batch.IDs() {
		t.inputs = id
		t.ledger.Note(transcript.Event{Kind: kind, Input: uint64(id), Values: []byte(batch.Tuples.At(i))})
	}
}

func (t *boltTrial) deliver(batch component.Batch) error {
	err := t.complete(batch.First, batch.Tuples.Len(), func(call component.CallID) error { return t.bolt.Process(call, batch) })
	if err != nil {
		return err
	}
	undone, err := t.correct()
	for _, id := range undone {
		if again, at := batch, int(id-batch.First); err == nil {
			again.First, again.Tuples = id, batch.Tuples.Slice(at, at+1)
			err = t.deliver(again)
		}
	}
	return err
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
