package cluster

import "time"

// Topology is Nimbus's own record of a submitted topology. What it runs is in its [Assignment].
type Topology struct {
	ID        string    `json:"id"`
	Submitted time.Time `json:"submitted"`
	// Started is when the present generation began, or first got its workers.
	Started time.Time `json:"started"`
	// Proven says that the assignment's version has run, and so is worth going back to.
	Proven bool `json:"proven,omitempty"`
	// Failure is why the topology has stopped for good.
	Failure string `json:"failure,omitempty"`

	// Change is the one in progress, and Outcome is how the last one ended.
	Change  *Change `json:"change,omitempty"`
	Outcome Outcome `json:"outcome,omitzero"`

	// Pins gives the supervisor of each sticky task, by its component and placement, and then by its index.
	Pins map[string]map[int]string `json:"pins,omitempty"`
	// Machines lists every supervisor that has had one of its workers, and so may have its logs.
	Machines []string `json:"machines,omitempty"`
	Home     Home     `json:"home,omitzero"`
	// LastWorker numbers the newest worker.
	LastWorker int `json:"last_worker"`
}

// ChangeKind is what a [Change] is for.
type ChangeKind string

// The kinds of change. Nimbus itself begins the last two.
const (
	Submit    ChangeKind = "submit"
	Update    ChangeKind = "update"
	Rebalance ChangeKind = "rebalance"
	Kill      ChangeKind = "kill"
	Spread    ChangeKind = "spread"
	Fail      ChangeKind = "fail"
)

// Change leads from one generation to the next, or to none.
type Change struct {
	// ID comes from the client, so that a request can be repeated safely.
	ID   string     `json:"id"`
	Kind ChangeKind `json:"kind"`
	// Wait bounds the drain. If Patient is set, it starts again whenever a tuple moves.
	Wait    time.Duration `json:"wait,omitempty"`
	Patient bool          `json:"patient,omitempty"`

	// Next is what to start once the present generation has stopped, and Fallback what to start if that does not.
	Next     *Version `json:"next,omitempty"`
	Fallback *Version `json:"fallback,omitempty"`
	// Error is why the change has failed; it may still be going back. Note is a lesser remark.
	Error string `json:"error,omitempty"`
	Note  string `json:"note,omitempty"`
}

// Outcome is the end of a [Change].
type Outcome struct {
	ID    string `json:"id"`
	Error string `json:"error,omitempty"`
	Note  string `json:"note,omitempty"`
}
