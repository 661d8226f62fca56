// Package transcript stands in for a worker in tests. It turns whatever a component says, however
// the component groups it, into one event for each emitted tuple and each outcome.
// The SDK's test helper, the conformance suite and `rainband test` share it.
package transcript

import "encoding/json"

// Kind says what happened.
type Kind string

// The kinds of event.
const (
	Emit    Kind = "emit"
	Ack     Kind = "ack"
	Fail    Kind = "fail"
	Reject  Kind = "reject"
	Extend  Kind = "extend"
	Done    Kind = "done"
	Log     Kind = "log"
	Error   Kind = "error"
	Counter Kind = "counter"
	Gauge   Kind = "gauge"
	// State sets a key of a bolt's state, and Forget removes one.
	State  Kind = "state"
	Forget Kind = "forget"
	// Misuse is a message that a worker would warn of, such as an ack of a settled tuple.
	Misuse Kind = "misuse"
	// Crash ends the component's life.
	Crash Kind = "crash"
)

// Event is one thing that a component did. Only the fields that suit its kind are set.
type Event struct {
	Kind Kind `json:"event"`

	Values json.RawMessage `json:"values,omitempty"`
	Stream string          `json:"stream,omitempty"`
	Task   int             `json:"task,omitempty"`
	// Anchors is nil for a new record, and empty for an untracked tuple.
	Anchors []uint64 `json:"anchors,omitzero"`
	// ID is a spout's id for the tuple.
	ID json.RawMessage `json:"id,omitempty"`

	Key   json.RawMessage `json:"key,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
	// Position is a spout's answer to the call of that name.
	Position json.RawMessage `json:"position,omitempty"`

	// Input is the id of the tuple that was acked, failed, rejected or extended.
	Input uint64 `json:"input,omitempty"`
	Call  uint64 `json:"call,omitempty"`
	End   bool   `json:"end,omitempty"`

	// Text is an error, a reason or a line of the log.
	Text string `json:"text,omitempty"`
	Name string `json:"name,omitempty"`
	// Number is a metric's value, a log line's level, or the seconds of an extension.
	Number float64 `json:"number,omitempty"`
}
