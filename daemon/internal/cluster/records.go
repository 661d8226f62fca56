package cluster

import (
	"time"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/meter"
)

// The tables.
const (
	Topologies  Table[Topology]     = "topologies"
	Assignments Table[Assignment]   = "assignments"
	Supervisors Table[Supervisor]   = "supervisors"
	Workerbeats Table[Beat]         = "workerbeats"
	Errors      Table[WorkerErrors] = "errors"
	Nimbuses    Table[Nimbus]       = "nimbuses"
	// Killed has the Home, Pins and Outcome of each name that was killed and not purged.
	Killed Table[Topology] = "killed"
)

// DataDirVariable names the environment variable that holds a topology's lasting folder on the
// machine where a task runs.
const DataDirVariable = "RAINBAND_DATA_DIR"

// Version is one revision of a topology's code and settings.
type Version struct {
	// Number is 1 on submit, and grows with each update.
	Number int `json:"number"`
	// Bundle is the SHA-256 of the bundle's file, in hex.
	Bundle   string             `json:"bundle"`
	Topology *topology.Topology `json:"topology"`
	// Sticky gives, by component, why its tasks must stay on the machine where they first ran.
	Sticky map[string]string `json:"sticky,omitempty"`
	// Finite lists the spouts whose input is known to end.
	Finite []string `json:"finite,omitempty"`
	// NeedsPositions says that a spout would pass over records if it lost its saved position.
	NeedsPositions bool `json:"needs_positions,omitempty"`
	// Dropped is that of a store's History. Nimbus fills it in.
	Dropped map[string]int64 `json:"dropped,omitempty"`
}

// Phase is how far a generation has come.
type Phase string

// The phases, in order. Any of them may be followed by Stopping.
const (
	Starting Phase = "starting"
	Running  Phase = "running"
	Draining Phase = "draining"
	Stopping Phase = "stopping"
)

// Assignment is a topology's present generation: all that its supervisors and workers need to know.
type Assignment struct {
	// TopologyID is unique for all time, and safe as a file name.
	TopologyID string  `json:"topology_id"`
	Generation int     `json:"generation"`
	Version    Version `json:"version"`
	Phase      Phase   `json:"phase"`
	// Active says whether spouts emit while the phase is Running.
	Active  bool     `json:"active"`
	Workers []Worker `json:"workers"`
	// LogLevels is what an operator has set, and outlasts the generation.
	LogLevels []meter.LogLevel `json:"log_levels,omitempty"`
	Keeper    Keeper           `json:"keeper"`
}

// Worker is one process of an assignment. Nothing about it changes while its id lasts.
type Worker struct {
	// ID is unique for all time, and safe as a file name.
	ID         string `json:"id"`
	Supervisor string `json:"supervisor"`
	// Host and Port are where peers reach the worker. Port is one of its supervisor's slots.
	Host string `json:"host"`
	Port int    `json:"port"`
	// Tasks is in ascending order.
	Tasks []int `json:"tasks"`
}

// Peers maps each task that does not belong to worker self to the id of its worker. A task that
// is waiting for a machine is absent.
func (a *Assignment) Peers(self string) map[int]string {
	peers := map[int]string{}
	for _, w := range a.Workers {
		if w.ID == self {
			continue
		}
		for _, task := range w.Tasks {
			peers[task] = w.ID
		}
	}
	return peers
}

// Supervisor is a live machine that runs workers.
type Supervisor struct {
	ID string `json:"id"`
	// Host is the name by which other machines reach its workers; Address is the host and port of its API.
	Host    string `json:"host"`
	Address string `json:"address"`
	// Slots has one port for each worker that it may run.
	Slots []int `json:"slots"`
	// Labels is what `placement` is matched against, besides `host` and `supervisor`, which Nimbus
	// takes from Host and ID.
	Labels  map[string]string `json:"labels,omitempty"`
	Started time.Time         `json:"started"`
}

// WorkerState is what a supervisor last saw of a worker.
type WorkerState string

// The states of a worker.
const (
	// WorkerStarting covers fetching, installing, opening tasks and waiting to be restarted.
	WorkerStarting WorkerState = "starting"
	WorkerReady    WorkerState = "ready"
	// WorkerFailed is a fault that no restart can cure. The process is gone.
	WorkerFailed WorkerState = "failed"
	// WorkerStopped says that the process is gone, and will not be started again.
	WorkerStopped WorkerState = "stopped"
)

// Beat is a supervisor's word on one worker.
type Beat struct {
	TopologyID string      `json:"topology_id"`
	State      WorkerState `json:"state"`
	PID        int         `json:"pid,omitempty"`
	// Failures counts failed fetches and installs, deaths of the process, and restarts of its tasks.
	// A fetch that fails with ErrUnavailable sets only Problem.
	Failures int `json:"failures,omitempty"`
	// Problem is the newest failure in words, naming the component if it has one. It is at most MaxErrorBytes.
	Problem string `json:"problem,omitempty"`
	// KeepsTotals names a bolt that holds totals for `finish` in this worker's memory, if there is one.
	// Losing the worker without a drain then fails the topology.
	KeepsTotals string `json:"keeps_totals,omitempty"`
}

// Limits on stored errors.
const (
	MaxErrorBytes   = 8 << 10
	MaxWorkerErrors = 50
)

// WorkerErrors is the newest errors of one worker, across its restarts, oldest first.
type WorkerErrors struct {
	TopologyID string  `json:"topology_id"`
	Errors     []Error `json:"errors"`
}

// Error is one fault of a task, or of the worker itself if Component is empty.
type Error struct {
	Time      time.Time `json:"time"`
	Host      string    `json:"host"`
	Port      int       `json:"port"`
	Component string    `json:"component,omitempty"`
	Task      int       `json:"task,omitempty"`
	Message   string    `json:"message"`
}

// Nimbus is a live Nimbus, leading or not.
type Nimbus struct {
	ID string `json:"id"`
	// Address is the host and port of its API.
	Address string    `json:"address"`
	Started time.Time `json:"started"`
}
