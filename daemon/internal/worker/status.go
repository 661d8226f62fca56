package worker

import (
	"time"

	"rainband/daemon/internal/worker/meter"
)

// Status is a snapshot of a worker and its tasks.
type Status struct {
	// Ready says that every task of this worker has opened, and every peer been reached, at least once.
	Ready bool `json:"ready"`
	// Idle says that nothing is queued, in hand, pending or on its way to a peer.
	Idle bool `json:"idle"`
	// Ended says that the end of input, or of a drain, has passed every task of this worker.
	Ended bool `json:"ended"`
	// Activity grows whenever a tuple moves. A topology has drained once two rounds of snapshots, one
	// begun after the other was complete, show every worker Ended and Idle with the same Activity.
	Activity uint64       `json:"activity"`
	Tasks    []TaskStatus `json:"tasks"`
}

// TaskStatus is a snapshot of one task. Its counts are exact, and run from the worker's start.
type TaskStatus struct {
	Task      int    `json:"task"`
	Component string `json:"component"`
	// Running is false while the task is starting or waiting to be restarted.
	Running bool `json:"running"`

	// KeepsTotals says that the bolt holds totals for `finish` in memory, which the loss of its worker would lose.
	KeepsTotals bool `json:"keeps_totals,omitempty"`

	Emitted uint64 `json:"emitted"`
	// Acked and Failed count a spout's records, or a bolt's input tuples.
	Acked        uint64 `json:"acked"`
	Failed       uint64 `json:"failed"`
	Replayed     uint64 `json:"replayed"`
	DeadLettered uint64 `json:"dead_lettered"`
	Restarts     uint64 `json:"restarts"`

	// Late counts tuples that came after their window had fired.
	Late uint64 `json:"late,omitempty"`

	// StateBytes is the size of the task's state and open windows, and Checkpointed when it last saved.
	StateBytes   int64     `json:"state_bytes,omitempty"`
	Checkpointed time.Time `json:"checkpointed,omitzero"`

	// Queued is the tuples waiting for a bolt. Pending is a spout's unsettled records, or the tuples
	// that a bolt has been given and has not settled.
	Queued  int `json:"queued"`
	Pending int `json:"pending"`

	// Read and Total give a spout's position in a finite input; both are zero if it is unknown.
	Read  int64 `json:"read,omitempty"`
	Total int64 `json:"total,omitempty"`

	// Reading is set only by [Worker.Measure].
	Reading *meter.Reading `json:"reading,omitempty"`

	// Metrics is the component's own counters and gauges.
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// ErrorCount counts the task's errors, and Errors is the newest ten, oldest first.
	ErrorCount uint64      `json:"error_count"`
	Errors     []TaskError `json:"errors,omitempty"`
}

// TaskError is one fault of a task.
type TaskError struct {
	Time    time.Time `json:"time"`
	Message string    `json:"message"`
}
