package transcript

import (
	"cmp"
	"encoding/json"
	"slices"

	"rainband/multilang/component"
)

// SetState records each entry. One that cannot be kept has a reason in place of its value.
func (l *Ledger) SetState(entries component.Tuples) { l.noteState(State, &entries, "key", "value") }

// ForgetState records each key.
func (l *Ledger) ForgetState(keys component.Tuples) { l.noteState(Forget, &keys, "key") }

func (l *Ledger) noteState(kind Kind, rows *component.Tuples, fields ...string) {
	problems := rows.Check(fields)
	for i := range rows.Len() {
		event := Event{Kind: kind}
		var values [][]byte
		if rows.At(i)[0] == '[' {
			values = slices.Clone(rows.At(i)).Values(nil)
		}
		switch {
		case len(values) == 0 || !json.Valid(values[0]):
			event = Event{Kind: Misuse, Text: "a change of state has no readable key"}
		case problems[i] != nil:
			event.Key, event.Text = values[0], "cannot keep its value in the state: "+problems[i].Error()
		case kind == State:
			event.Key, event.Value = values[0], values[1]
		default:
			event.Key = values[0]
		}
		l.Note(event)
	}
}

// Keeper holds a bolt's state as a worker does, and makes each call a transaction. It stands between a
// ledger and Record, and passes on a call's emits, acks and changes only if nothing in it failed.
type Keeper struct {
	Record func(Event)
	// Saved holds the values by canonical key.
	Saved map[string]json.RawMessage

	held      []Event
	aborted   bool
	flaw      string
	lastError string
	stale     []string
	undone    []component.TupleID
}

// Note takes an event from the ledger.
func (k *Keeper) Note(event Event) {
	switch event.Kind {
	case Emit, Ack, State, Forget:
		k.held, k.flaw = append(k.held, event), cmp.Or(k.flaw, event.Text)
		return
	case Fail, Reject:
		k.aborted = true
	case Error:
		k.lastError = event.Text
	case Done:
		if k.aborted || k.flaw != "" || event.Text != "" {
			k.undo(&event)
		} else {
			k.commit()
		}
		k.held, k.aborted, k.flaw, k.lastError = nil, false, "", ""
	default:
	}
	k.Record(event)
}

func (k *Keeper) commit() {
	var acks []Event
	for _, event := range k.held {
		switch event.Kind {
		case Ack:
			acks = append(acks, event)
			continue
		case State:
			k.Saved[string(component.Canonical(event.Key))] = event.Value
		case Forget:
			key := string(component.Canonical(event.Key))
			if k.Saved[key] == nil {
				continue // it was only looked for
			}
			delete(k.Saved, key)
		default:
		}
		k.Record(event)
	}
	for _, ack := range acks {
		k.Record(ack)
	}
}

func (k *Keeper) undo(done *Event) {
	for _, event := range k.held {
		if event.Kind == Ack {
			k.undone = append(k.undone, component.TupleID(event.Input))
		} else if event.Key != nil {
			k.stale = append(k.stale, string(component.Canonical(event.Key)))
		}
	}
	switch why := cmp.Or(done.Text, k.lastError, k.flaw); {
	case k.aborted:
	case len(k.undone) == 0:
		done.Text = why
	case len(k.undone) == 1:
		k.Record(Event{Kind: Fail, Input: uint64(k.undone[0]), Text: why})
		k.undone = nil
	}
}

// Put changes a key from outside the bolt, or removes it if value is nil.
func (k *Keeper) Put(key, value json.RawMessage) {
	name := string(component.Canonical(key))
	if k.Saved[name], k.stale = value, append(k.stale, name); value == nil {
		delete(k.Saved, name)
	}
}

// Correct brings the bolt's copy into line, between calls. It returns the inputs whose work was undone
// through no known fault of theirs, each of which is to be delivered again alone.
func (k *Keeper) Correct(bolt component.StateHolder) (undone []component.TupleID, err error) {
	var entries, gone component.Tuples
	for _, key := range k.stale {
		if value := k.Saved[key]; value != nil {
			entries.AppendValues([]byte(key), value)
		} else {
			gone.AppendValues([]byte(key))
		}
	}
	undone, k.undone, k.stale = k.undone, nil, nil
	return undone, cmp.Or(bolt.SetState(entries), bolt.ForgetState(gone))
}
