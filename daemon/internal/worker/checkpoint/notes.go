package checkpoint

import (
	"slices"

	"rainband/daemon/internal/deadletter"
)

// Marker is what travels behind a task's tuples: a checkpoint's barrier, or the end of them.
type Marker uint8

// The markers. Where a task's senders disagree, the greatest counts.
const (
	// Periodic is a barrier that more tuples follow.
	Periodic Marker = iota + 1
	// Unsettled is what Periodic becomes at a task that passes it in an outage, with records still to
	// retry. Only new input can show whether those are simply bad, so the checkpoint is postponed.
	Unsettled
	// Final is the end of input: windows fire and every bolt finishes.
	Final
	// Suspend is a stop that will be resumed from, so only bolts without state finish.
	Suspend
	// Repeat is the end of an input that had already ended in an earlier run. No bolt finishes.
	Repeat
)

// Ends reports whether no tuples follow the marker.
func (m Marker) Ends() bool { return m >= Final }

// Request is a message from a task to the keeper. One field besides Task is set.
type Request struct {
	Task int
	// Load asks for a Restore.
	Load bool
	Part *Part
	// Stopped is Final or Suspend from an exactly-once spout that will emit no more.
	Stopped Marker
	// Emitted says that the task has brought in new input in this epoch.
	Emitted bool
	// Hurry asks for a checkpoint now.
	Hurry bool
}

// Part is what one task saves.
type Part struct {
	// Solo is zero in a part of a checkpoint, which is committed with those of all other tasks. Otherwise
	// it is the task's own number for a part that is committed by itself.
	Solo uint64
	// Unsettled says that the task's barrier was, so the part cannot be committed without the next.
	Unsettled bool

	Task    Task
	Entries []Entry
	// Output can be joined to that of the next part.
	Output    []byte
	Published []Output
	Letters   []deadletter.Letter
}

// after returns one part that stands for an earlier one and this.
func (p *Part) after(earlier *Part) *Part {
	type name struct {
		space Space
		key   string
	}
	replaced := make(map[name]bool, len(p.Entries))
	for _, entry := range p.Entries {
		replaced[name{entry.Space, entry.Key}] = true
	}
	both := *p
	both.Entries = slices.DeleteFunc(slices.Clone(earlier.Entries), func(e Entry) bool { return replaced[name{e.Space, e.Key}] })
	both.Entries = append(both.Entries, p.Entries...)
	both.Output = slices.Concat(earlier.Output, p.Output)
	both.Published = slices.Concat(earlier.Published, p.Published)
	both.Letters = slices.Concat(earlier.Letters, p.Letters)
	return &both
}

// Notice is a message from the keeper to a task. One field is set.
type Notice struct {
	Restore *Restore
	// Barrier starts a checkpoint at a spout.
	Barrier Marker
	// Committed says that the checkpoint is durable. Sequence is its commit's.
	Committed bool
	Sequence  uint64
	// Postponed says that the checkpoint will be committed only as part of the next.
	Postponed bool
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
