package transcript

import (
	"fmt"
	"slices"

	"rainband/multilang/component"
)

// SpoutLedger is the [component.SpoutOutput] of a ledger.
type SpoutLedger struct{ *Ledger }

// Emit records each tuple with its id, or rejects it if it cannot be sent.
func (l SpoutLedger) Emit(emission component.Emission, ids []component.RecordID) [][]int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(ids) != 0 && len(ids) != emission.Tuples.Len() {
		l.misuse("an emit has %d ids for %d tuples", len(ids), emission.Tuples.Len())
		ids = nil
	}
	return l.route(emission, func(i int, event Event, problem error) {
		if len(ids) > 0 && string(ids[i]) != "null" {
			event.ID = slices.Clone(ids[i])
		}
		l.anchor(event, nil, problem)
	})
}

// Reject records input that could not become a tuple.
func (l SpoutLedger) Reject(cause error, raw []byte) {
	l.Note(Event{Kind: Reject, Text: fmt.Sprintf("%v: %.200q", cause, raw)})
}

// Position does nothing.
func (SpoutLedger) Position(_, _ int64) {}
