package trial

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/window"
	"rainband/multilang/component"
	"rainband/multilang/sdk/transcript"
)

// The kinds of event that show what the worker makes for a bolt. Each is numbered as an input is.
const (
	Window  transcript.Kind = "window"
	Expired transcript.Kind = "expired"
)

// fireBytes is about the most that one batch of windows holds.
const fireBytes = 1 << 20

// keepState puts a keeper between the ledger and the report.
func (t *boltTrial) keepState() {
	t.keeper = &transcript.Keeper{Record: t.Record, Saved: map[string]json.RawMessage{}}
	t.Record = t.keeper.Note
}

func (t *boltTrial) checkFit(traits component.BoltTraits) error {
	switch {
	case t.Task.State && (!traits.State || traits.ManualAck):
		return errors.New("it has `state`, which needs a Rainband SDK and automatic acks")
	case t.Task.Window && !traits.Windows:
		return errors.New("it has a `window`, but no handler for windows")
	}
	return nil
}

// correct undoes a failed call in the bolt's copy of its state, and returns the inputs to deliver again.
func (t *boltTrial) correct() ([]component.TupleID, error) {
	holder, holds := t.bolt.(component.StateHolder)
	if t.keeper == nil || !holds {
		return nil, nil
	}
	return t.keeper.Correct(holder)
}

// expire lets every key outlive its ttl.
func (t *boltTrial) expire(traits component.BoltTraits) error {
	for _, key := range slices.Sorted(maps.Keys(t.keeper.Saved)) {
		batch := t.own(component.ExpiredBatch)
		if t.keeper.Saved[key] == nil {
			continue
		}
		batch.Tuples.AppendValues([]byte(key), t.keeper.Saved[key])
		t.keeper.Put([]byte(key), nil)
		t.show(Expired, &batch)
		if _, err := t.correct(); err != nil {
			return err
		}
		if traits.Expired {
			if err := t.deliver(batch); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *boltTrial) own(kind component.BatchKind) component.Batch {
	return component.Batch{Kind: kind, Component: t.Task.Component, Task: t.Task.ID}
}

// processWindows puts all the tuples in windows at one moment, and then ends the input, so that every window fires.
func (t *boltTrial) processWindows(spec topology.Window, feed Feed) error {
	now, batch := time.Now(), t.input(feed, 0, feed.Tuples.Len())
	source := window.Source{
		Component: batch.Component, Stream: batch.Stream, Task: batch.Task,
		Fields: t.Task.Sources[batch.Component][batch.Stream], KeyFields: feed.From.Fields,
	}
	windows, err := window.New(spec, []window.Source{source}, 0, 1, nil)
	if err != nil {
		return err
	}
	for _, refusal := range windows.Add(batch.Task, batch.Stream, &batch.Tuples, now) {
		id := uint64(batch.First) + uint64(refusal.Index)
		event := transcript.Event{Kind: transcript.Reject, Input: id, Text: refusal.Cause.Error()}
		if refusal.Late && spec.Late != "" {
			event = transcript.Event{Kind: transcript.Emit, Anchors: []uint64{id}, Stream: spec.Late, Values: []byte(batch.Tuples.At(refusal.Index))}
		}
		t.ledger.Begin(0, 0, 0) // a call of its own, or the next call's transaction would take the event in
		t.ledger.Note(event)
		t.ledger.Done(0, nil)
	}
	windows.End()
	for err == nil {
		due := t.own(component.WindowBatch)
		if due.Tuples, _ = windows.Fire(now, true, fireBytes); due.Tuples.Len() == 0 {
			break
		}
		t.show(Window, &due)
		err = t.deliver(due)
	}
	return err
}
