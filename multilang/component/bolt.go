package component

import (
	"context"
	"time"
)

// Bolt consumes tuples. Each call stays open until the bolt closes it with [BoltOutput.Done], which
// it may do before or after the method returns.
type Bolt interface {
	Open(ctx context.Context, task *Task, out BoltOutput) (BoltTraits, error)
	Process(call CallID, batch Batch) error
	Tick(call CallID) error
	// Finish is called once, when every input has ended, if the traits ask for it.
	Finish(call CallID) error
	Close() error
}

// BoltTraits is what a bolt tells its worker on opening.
type BoltTraits struct {
	// Config is configuration that the component's code declares.
	Config map[string]any
	// Finish asks for the Finish call. The bolt is then taken to keep totals that a restart would lose.
	Finish bool
	// ManualAck stops Progress and Done from acking.
	ManualAck bool
	// Pipelined lets the worker open a second call, which the bolt starts when the first is done.
	Pipelined bool
	// Concurrent says that the bolt works on up to Task.Concurrency calls at once.
	Concurrent bool
	// State says that the bolt is a [StateHolder]. Expired and Windows say that it takes those kinds of batch.
	State, Expired, Windows bool
	// CallTime is how long a call should take; the worker sizes batches to it. Zero is the default.
	// A bolt with a high fixed cost for each call asks for more.
	CallTime time.Duration
}

// CallID numbers the calls of one life of a task, from 1.
type CallID uint64

// TupleID numbers the input tuples of one life of a task, from 1.
type TupleID uint64

// Batch is tuples from one stream of one task. Their ids run on from First. The bolt may keep it.
type Batch struct {
	Kind      BatchKind
	Component string
	Stream    string
	Task      int
	First     TupleID
	Tuples    Tuples
}

// IDs lists the id of every tuple in the batch.
func (b Batch) IDs() []TupleID {
	ids := make([]TupleID, b.Tuples.Len())
	for i := range ids {
		ids[i] = b.First + TupleID(i)
	}
	return ids
}

// Emission is tuples for one stream. The worker copies what it needs before Emit returns.
type Emission struct {
	// Stream may be empty for the default stream.
	Stream string
	// Task, if not zero, makes the emit direct.
	Task   int
	Tuples Tuples
	// WantTasks asks Emit for the receiving tasks of each tuple.
	WantTasks bool
	// Immutable promises that the memory of Tuples is never written again, so the worker need not copy it.
	Immutable bool
}

// Anchoring ties emitted tuples to inputs. With its zero value the tuples are new records, which
// the worker tracks and replays.
type Anchoring struct {
	// Counts anchors the first Counts[0] tuples to First, the next Counts[1] to First+1, and so on.
	First  TupleID
	Counts []int
	// All anchors every tuple to each of these.
	All []TupleID
	// Untracked leaves the tuples outside any tree.
	Untracked bool
}

// BoltOutput takes a bolt's results. They are buffered until Flush.
type BoltOutput interface {
	Reporter
	// Emit routes tuples. One that cannot be sent (it is flawed, or does not fit its stream) fails its anchors.
	Emit(emission Emission, anchoring Anchoring) (tasks [][]int)
	Ack(ids ...TupleID)
	// Fail fails tuples together: with several ids, none alone is to blame.
	Fail(cause error, ids ...TupleID)
	// Reject dead-letters tuples without retries.
	Reject(cause error, ids ...TupleID)
	// Extend restarts the clocks of tuples and their calls, allowing this long, or the usual timeout if zero.
	Extend(allow time.Duration, ids ...TupleID)
	// Progress says that the call is alive, and that its first count tuples are finished.
	Progress(call CallID, count int)
	// Done closes a call. The error is that of a Tick or Finish that failed.
	Done(call CallID, err error)
	// Flush sends what is buffered. It blocks while a receiver is full, and the task's clocks stop meanwhile.
	Flush()
}
