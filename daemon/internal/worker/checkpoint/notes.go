package checkpoint

import "rainband/daemon/internal/deadletter"

// Marker is what travels behind a task's tuples: a checkpoint's barrier, or the end of them.
type Marker uint8

// The markers. Where a task's senders disagree, the greatest counts.
const (
	// Periodic is a barrier that more tuples follow.
	Periodic Marker = iota + 1
	// Final is the end of input: windows fire and every bolt finishes.
	Final
	// Suspend is a stop that will be resumed from, so only bolts without state finish.
	Suspend
	// Repeat is the end of an input that had already ended in an earlier run. No bolt finishes.
	Repeat
)

// Request is a message from a task to the keeper. One field besides Task is set.
type Request struct {
	Task int
	// Load asks for a Restore.
	Load bool
	Part *Part
	// Stopped is Final or Suspend from an exactly-once spout that will emit no more.
	Stopped Marker
	// Emitted, with Stopped, says that the spout has read something in this epoch.
	Emitted bool
	// Hurry asks for a checkpoint now.
	Hurry bool
}

// Part is what one task saves.
type Part struct {
	// Solo is zero in a part of a checkpoint, which is committed with those of all other tasks. Otherwise
	// it is the task's own number for a part that is committed by itself.
	Solo      uint64
	Task      Task
	Emitted   bool
	Entries   []Entry
	Output    []byte
	Published []Output
	Letters   []deadletter.Letter
}

// Notice is a message from the keeper to a task. One field is set.
type Notice struct {
	Restore *Restore
	// Barrier starts a checkpoint at a spout.
	Barrier Marker
	// Committed says that the checkpoint is durable. Sequence is its commit's.
	Committed bool
	Sequence  uint64
	// Saved is the Solo of a part that is durable.
	Saved uint64
}

// Restore is what a task starts from.
type Restore struct {
	StoreID string
	// Tasks is the rows of every task of the component.
	Tasks   []Task
	Entries []Entry
	Outputs []Output
}
