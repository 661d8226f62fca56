package component

import (
	"context"
	"encoding/json"
)

// Position is a spout's place in its input: any JSON value.
type Position = json.RawMessage

// Resumable is implemented by a spout whose traits say Resumable. It starts from [Task.Positions].
type Resumable interface {
	// Position returns the place just past everything emitted or rejected so far. It is called between turns.
	Position() (Position, error)
	// Committed says that no record before a position that this life returned will be needed again.
	Committed(position Position) error
}

// Publisher is a sink that takes part in exactly-once. Under that guarantee the worker keeps the
// sink's input in each checkpoint, and calls Publish, never Process, once the checkpoint is committed.
type Publisher interface {
	// Publish makes a publication visible, or does nothing if it already is. A crash may come at any
	// point, and a replaced worker may still be trying the same one. After an error it is tried again.
	Publish(ctx context.Context, publication Publication) error
}

// Publication is what one task of a sink received for one checkpoint.
type Publication struct {
	// Writer names the series that it belongs to, uniquely among all topologies and stores, in at most
	// 200 bytes. A writer's publications are offered in the order of Sequence, which has gaps.
	Writer   string
	Sequence uint64
	Batches  []Batch
	// Reject durably dead-letters a tuple that the sink can never take.
	Reject func(batch Batch, index int, cause error) error
}

// StateHolder is implemented by a bolt whose traits say State. It holds a copy of its task's state,
// which the worker sets before the first call, and corrects after a call that fails.
type StateHolder interface {
	// SetState takes tuples of [key, value], and ForgetState tuples of [key].
	SetState(entries Tuples) error
	ForgetState(keys Tuples) error
}

// StateOutput is implemented by the output of a bolt that has state. Before it closes a call, even a
// failed one, the bolt reports every key that it may have changed.
type StateOutput interface {
	SetState(entries Tuples)
	ForgetState(keys Tuples)
}

// BatchKind says what the tuples of a batch stand for.
type BatchKind string

// The kinds of batch.
const (
	// InputBatch is tuples from another component.
	InputBatch BatchKind = ""
	// WindowBatch is tuples of [key, start, end, [[component, stream, task, [tuple...]]...]].
	WindowBatch BatchKind = "window"
	// ExpiredBatch is tuples of [key, value] that have left the state.
	ExpiredBatch BatchKind = "expired"
)
