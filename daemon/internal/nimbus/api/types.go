// Package api is what Nimbus and its clients say to each other, and a client that finds the leader.
package api

import (
	"net/http"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/scheduler"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/daemon/internal/worker/meter"
)

// The roots of the API, besides [cluster.BundlesPath]. Nimbus's server lists the routes under them.
const (
	ClusterPath    = "/v1/cluster"
	ConfigPath     = "/v1/config"
	TopologiesPath = "/v1/topologies"
)

// Answers after which a client should try again.
const (
	// StatusNotLeader comes with LeaderHeader if there is a leader.
	StatusNotLeader = http.StatusMisdirectedRequest
	// StatusNoStore says that this Nimbus cannot use the store, and that nothing was changed.
	StatusNoStore = http.StatusServiceUnavailable
	// StatusUncertain says that the store was lost in the middle of the change.
	StatusUncertain = http.StatusGatewayTimeout

	LeaderHeader = "Rainband-Leader"
)

// Request asks for a change to a topology. Sending it again does no harm.
type Request struct {
	ID   string             `json:"id"`
	Kind cluster.ChangeKind `json:"kind"`
	// Wait bounds the drain. Unset, the drain lasts until nothing has moved for the message timeout.
	Wait *time.Duration `json:"wait,omitempty"`

	// Version is for a submit or an update, and Inactive for a submit.
	Version  *cluster.Version `json:"version,omitempty"`
	Inactive bool             `json:"inactive,omitempty"`
	// DropState, in a submit or an update, names components whose saved state or position is to be deleted.
	DropState []string `json:"drop_state,omitempty"`
	// SplitTotals lets an update or a rebalance drain a bolt that holds totals for `finish`.
	SplitTotals bool `json:"split_totals,omitempty"`
	// Workers and Executors, by component, are for a rebalance. What is unset stays as it is.
	Workers   int            `json:"workers,omitempty"`
	Executors map[string]int `json:"executors,omitempty"`
}

// Progress is how far a requested change has come.
type Progress struct {
	// Stage differs whenever anything else here does.
	Stage   string              `json:"stage"`
	Waiting []scheduler.Waiting `json:"waiting,omitempty"`
	Done    bool                `json:"done,omitempty"`
	Error   string              `json:"error,omitempty"`
	Note    string              `json:"note,omitempty"`
}

// Summary is a topology's line in a list.
type Summary struct {
	Name       string `json:"name"`
	ID         string `json:"id"`
	Status     string `json:"status"`
	Version    int    `json:"version"`
	NumTasks   int    `json:"num_tasks"`
	NumWorkers int    `json:"num_workers"`
	UptimeSecs int64  `json:"uptime_secs"`
}

// Status is a topology in full.
type Status struct {
	Summary
	Generation int           `json:"generation"`
	Phase      cluster.Phase `json:"phase"`
	Bundle     string        `json:"bundle"`
	// Ended says that all input has been read and processed.
	Ended bool `json:"ended"`
	// Store says where its state and positions are kept.
	Store string `json:"store,omitempty"`
	// Problem is why the topology, or the last change to it, failed.
	Problem    string              `json:"problem,omitempty"`
	Waiting    []scheduler.Waiting `json:"waiting,omitempty"`
	Components []Component         `json:"components"`
	Workers    []Worker            `json:"workers"`
	// Definition is the running topology, with its secrets masked.
	Definition *topology.Topology `json:"definition,omitempty"`
	LogLevels  []meter.LogLevel   `json:"log_levels,omitempty"`
}

// Component sums the tasks of a spout or bolt, over the workers that answered and since each started.
type Component struct {
	ID           string `json:"id"`
	Role         string `json:"role"`
	Executors    int    `json:"executors"`
	Tasks        int    `json:"tasks"`
	Running      int    `json:"running"`
	Emitted      uint64 `json:"emitted"`
	Acked        uint64 `json:"acked"`
	Failed       uint64 `json:"failed"`
	Replayed     uint64 `json:"replayed"`
	DeadLettered uint64 `json:"dead_lettered"`
	Restarts     uint64 `json:"restarts"`
	Errors       uint64 `json:"errors"`
	Queued       int    `json:"queued"`
	Pending      int    `json:"pending"`
	// Pinned is why its tasks stay on their machines.
	Pinned string `json:"pinned,omitempty"`
}

// Worker is one worker process.
type Worker struct {
	cluster.Worker
	// State is that of its beat, or "unreachable" if its supervisor did not answer.
	State    string `json:"state"`
	PID      int    `json:"pid,omitempty"`
	Failures int    `json:"failures"`
	Problem  string `json:"problem,omitempty"`
	DataDir  string `json:"data_dir,omitempty"`
	// Report is absent if the worker did not answer.
	Report *worker.Status `json:"report,omitempty"`
}

// Cluster is the daemons that are up.
type Cluster struct {
	Nimbuses    []Nimbus     `json:"nimbuses"`
	Supervisors []Supervisor `json:"supervisors"`
}

// Nimbus is one of a cluster's Nimbuses.
type Nimbus struct {
	cluster.Nimbus
	Leader bool `json:"leader"`
}

// Supervisor is one of a cluster's supervisors. Its labels include those that Nimbus adds.
type Supervisor struct {
	cluster.Supervisor
	UsedSlots int `json:"used_slots"`
}

// LogEvent is one line of the answer to a request for logs. The last has nothing but End.
type LogEvent struct {
	Line *cluster.LogLine `json:"line,omitempty"`
	// Gap says whose lines are missing, and why.
	Gap string `json:"gap,omitempty"`
	End bool   `json:"end,omitempty"`
}
