package component

import (
	"context"
	"encoding/json"
)

// Spout produces tuples. Each method is timed: it must emit, if only an empty list, or return within
// the component's timeout.
type Spout interface {
	// Open must not wait for an Emit of tuples, which waits for Open to succeed.
	Open(ctx context.Context, task *Task, out SpoutOutput) (SpoutTraits, error)
	// Next delivers results and asks for tuples. It returns within about 50 ms if it has none.
	// ended says that the input is exhausted; results are still delivered afterwards.
	Next(request Request) (ended bool, err error)
	// SetActive is called with true before the first request for tuples, and then on every change.
	SetActive(active bool) error
	Close() error
}

// SpoutTraits is what a spout tells its worker on opening.
type SpoutTraits struct {
	// Config is configuration that the component's code declares.
	Config map[string]any
	// Acks asks to hear of acked ids. A record that was dead-lettered counts as acked.
	Acks bool
	// Fails says that the spout handles failed ids itself. Otherwise the worker replays for it.
	Fails bool
	// Finite says that the input will end.
	Finite bool
	// Resumable says that the spout is [Resumable].
	Resumable bool
}

// RecordID is a spout's own name for a tuple: any JSON value.
type RecordID = json.RawMessage

// Request is one turn of a spout.
type Request struct {
	// Max is how many tuples are wanted, and may be zero. A spout also keeps a turn to about 256 KB.
	Max         int
	Acks, Fails []RecordID
}

// SpoutOutput takes a spout's tuples. They are buffered until Flush, or until Next returns.
type SpoutOutput interface {
	Reporter
	// Emit routes tuples. ids is empty or has an entry for each; a tuple without an id is untracked.
	// A tuple that cannot be sent is dead-lettered.
	Emit(emission Emission, ids []RecordID) (tasks [][]int)
	// Reject dead-letters input that cannot become a tuple. The cause gives its place.
	Reject(cause error, raw []byte)
	// Position reports how much of a finite input has been read, in any one unit.
	Position(read, total int64)
	// Flush sends what is buffered. It blocks while a receiver is full.
	Flush()
}

// Idle marks the start, and then the end, of a spout's wait for input, so that an output which times the spout does not
// count that as work.
func Idle(out SpoutOutput, idle bool) {
	if timing, ok := out.(interface{ Idle(idle bool) }); ok {
		timing.Idle(idle)
	}
}
