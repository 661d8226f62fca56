package component

import (
	"log/slog"
	"time"
)

// DefaultStream is the stream of an emit or an input that names none.
const DefaultStream = "default"

// Task tells a component which task it is and what surrounds it. It must not be modified.
type Task struct {
	ID        int
	Component string
	// Index is this task's place among the Count tasks of its component, from 0.
	Index, Count int

	// Dir is where relative paths start.
	Dir string
	// DataDir is a private folder that outlives the task's restarts. Whoever needs it creates it.
	DataDir string
	// Env is the whole environment of any process that the component starts.
	Env []string
	// Conf is the component's merged configuration; Pinned names the keys that its code cannot override.
	Conf   map[string]any
	Pinned []string

	// Outputs gives the fields of each stream that the component emits.
	Outputs map[string][]string
	// Sources gives the fields of every stream of each component that feeds this one.
	Sources map[string]map[string][]string
	// Inputs and Subscribers are the edges into and out of the component.
	Inputs, Subscribers []Edge
	// Components names the component of every task in the topology.
	Components map[int]string

	// State and Window say what the topology gives this bolt. ExactlyOnce is the topology's guarantee.
	State, Window, ExactlyOnce bool
	// Positions is where a resumable spout starts: an entry, perhaps nil, for each task that the
	// component had when they were saved. It is empty on a fresh start.
	Positions []Position

	// RereadsChanged says that a file under Dir which no longer fits its position is new input: the
	// folder came with a new version of the topology, and no state depends on what was read before.
	RereadsChanged bool

	// Concurrency is how many calls the component may work on at once.
	Concurrency int
	// StopGrace is how long a process may take to exit at each step of being stopped.
	StopGrace time.Duration
	// MaxMessageBytes limits one protocol message, and so one tuple.
	MaxMessageBytes int

	// Log is already labelled with the component and task.
	Log *slog.Logger
}

// Grouping decides which tasks of a bolt receive a tuple.
type Grouping string

// The groupings, as they are spelt in a topology file.
const (
	Shuffle        Grouping = "shuffle"
	Fields         Grouping = "fields"
	All            Grouping = "all"
	Global         Grouping = "global"
	None           Grouping = "none"
	Direct         Grouping = "direct"
	LocalOrShuffle Grouping = "local-or-shuffle"
	PartialKey     Grouping = "partial-key"
)

// Edge subscribes a bolt to one stream of a component.
type Edge struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Stream   string   `json:"stream"`
	Grouping Grouping `json:"grouping"`
	// Fields is the key of a Fields or PartialKey grouping. PartialKey without it uses the first value.
	Fields []string `json:"fields,omitempty"`
}

// Reporter is what spouts and bolts alike may tell their worker.
type Reporter interface {
	// Error records a fault of the component. It fails no tuple.
	Error(err error)
	// Count adds to one of the component's own counters; Gauge sets one of its gauges.
	Count(name string, delta float64)
	Gauge(name string, value float64)
	// Crash ends this life of the task, as an error returned from a method does.
	Crash(err error)
}

// FatalError marks a fault that no restart can cure. It fails the topology.
type FatalError struct{ Err error }

func (e FatalError) Error() string { return e.Err.Error() }
func (e FatalError) Unwrap() error { return e.Err }

// OutageError is what a bolt gives [Reporter.Error] after each failed attempt to reach a destination
// that it goes on waiting for. The worker decides when to give up.
type OutageError struct {
	Err error
	// Since is when the attempts began to fail.
	Since time.Time
}

func (e OutageError) Error() string { return e.Err.Error() + "; trying again" }
func (e OutageError) Unwrap() error { return e.Err }
