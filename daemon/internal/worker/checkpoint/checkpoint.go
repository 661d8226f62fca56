// Package checkpoint is what a worker saves, and the contract of the store that it saves it in.
//
// One worker of a topology, the keeper, talks to the store. The others send it their parts.
package checkpoint

import (
	"context"
	"errors"
	"time"

	"rainband/daemon/internal/deadletter"
	"rainband/multilang/component"
)

// Store holds one topology's saved data. Its methods are called from one goroutine. Any error but a
// [component.FatalError] is taken to be passing, and the call is repeated.
type Store interface {
	// Begin fences every earlier keeper, and returns what was last committed, but for entries. The same
	// Store may begin again, unless another has begun since: that is ErrFenced.
	Begin(ctx context.Context) (*Saved, error)
	// Load calls each for every entry of a bolt, in any order. each may keep the entry's memory.
	Load(ctx context.Context, bolt string, each func(Entry)) error
	// Commit applies all of a commit or none of it, and returns once it is durable. It does nothing
	// if a commit with this Sequence has been applied.
	Commit(ctx context.Context, commit *Commit) error
}

// ErrFenced says that a newer keeper has taken over. It comes inside a [component.FatalError].
var ErrFenced = errors.New("a newer worker has taken over this topology's state")

// Saved is the last commit.
type Saved struct {
	// ID tells this store's data from any other, including that of the same name before a purge.
	ID string
	// Epoch grows with every Begin, and Sequence with every commit.
	Epoch, Sequence uint64
	// Complete says that the input ended and every bolt finished, with no input since.
	Complete bool
	// Tasks has what each task last saved, and Outputs is in the order of Sequence.
	Tasks   []Task
	Outputs []Output
}

// Commit is one atomic change.
type Commit struct {
	Sequence uint64
	Complete bool
	// Tasks replaces the rows of these tasks, and drops those of their components with another Count.
	Tasks []Task
	// Entries has each bolt's changes. No entry appears twice.
	Entries map[string][]Entry
	Outputs []Output
	// Published removes outputs; their Data is nil.
	Published []Output
	Letters   []deadletter.Letter
}

// Task is the little that a task saves about itself.
type Task struct {
	Component    string
	Index, Count int
	Position     component.Position
	// Volatile says that the bolt held totals for `finish` that were not in its state.
	Volatile bool
}

// Space separates the kinds of entry of one bolt.
type Space uint8

// The spaces.
const (
	StateSpace Space = iota
	WindowSpace
)

// Entry is one key of a bolt's state, or one piece of its open windows.
type Entry struct {
	Space Space
	// Key is unique within its bolt and space. In StateSpace it and Value are JSON, the key canonical.
	Key string
	// Hash is that of the grouping key that the entry belongs to. It decides which task gets the entry.
	Hash uint64
	// Shared gives the entry to every task of the bolt, whatever its Hash.
	Shared bool
	// Value is nil to delete the entry.
	Value   []byte
	Written time.Time
}

// Output is the input of a sink's task that a checkpoint holds until it is published.
type Output struct {
	Component string
	Index     int
	Sequence  uint64
	Data      []byte
}
