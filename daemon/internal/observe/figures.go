package observe

import (
	"time"

	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/worker/meter"
)

type (
	// TapQuery chooses the tuples that a tap samples.
	TapQuery = meter.TapQuery
	// Tapped is one of them.
	Tapped = meter.Tapped
	// LogLevel is the least level that is logged.
	LogLevel = meter.LogLevel
)

// Overview is the daemons and their topologies.
type Overview struct {
	// Local is true under `rainband run`, which has no daemons and cannot rebalance.
	Local   bool   `json:"local"`
	Version string `json:"version"`
	api.Cluster
	Topologies []api.Summary `json:"topologies"`
}

// Topology is a topology's graph with its figures. Every span of time is in seconds.
type Topology struct {
	api.Summary
	Time      time.Time `json:"time"`
	Guarantee string    `json:"guarantee"`
	// Ended says that all input has been read and processed.
	Ended      bool        `json:"ended"`
	Diagnosis  Diagnosis   `json:"diagnosis"`
	Components []Component `json:"components"`
	Edges      []Edge      `json:"edges"`
	// Workers is without their reports.
	Workers []api.Worker `json:"workers"`
}

// Component is a spout or a bolt. Its figures cover the tasks that answered.
type Component struct {
	ID   string `json:"id"`
	Role string `json:"role"`
	// Command is what it runs, or the built-in that it uses, with secrets masked.
	Command   string `json:"command"`
	Executors int    `json:"executors"`
	Stateful  bool   `json:"stateful"`
	// Outputs gives the fields of each stream.
	Outputs map[string][]string `json:"outputs"`
	Figures
	Tasks []Task `json:"tasks"`
}

// Task is one task of a component.
type Task struct {
	ID   int    `json:"id"`
	Host string `json:"host"`
	Port int    `json:"port"`
	// Started is when its worker began to count. It is zero if the worker did not answer.
	Started time.Time `json:"started,omitzero"`
	Figures
}

// Figures describes a task, or sums up several.
type Figures struct {
	// Running counts the tasks that are up.
	Running int `json:"running"`
	// Total is exact, and runs from the start of each task's worker.
	Total meter.Counts `json:"total"`
	// Rate is per second, over the last few seconds, as are Busy, Blocked, CPU and the latencies.
	Rate Rates `json:"rate"`

	// Busy is the share of time spent in the component's code, and Blocked the share spent waiting
	// for receivers to make room. Both are from 0 to 1, and are means over tasks.
	Busy    float64 `json:"busy"`
	Blocked float64 `json:"blocked"`
	// Execute is a bolt's time in its own code for each tuple. Complete is a spout's time from
	// emitting a record until everything that came of it has settled.
	Execute  Latency `json:"execute"`
	Complete Latency `json:"complete"`

	// Queued is the tuples waiting for a bolt. Pending is a spout's unsettled records, or the tuples
	// that a bolt has in hand, and Oldest the age of the oldest of those.
	Queued  int     `json:"queued"`
	Pending int     `json:"pending"`
	Oldest  float64 `json:"oldest"`

	// CPU is in cores, and Memory is resident bytes, of the tasks' child processes.
	CPU    float64 `json:"cpu"`
	Memory int64   `json:"memory"`
	// Lag is how far a spout is behind its source, if that is known. LagUnit is records or bytes.
	Lag     *float64 `json:"lag,omitempty"`
	LagUnit string   `json:"lag_unit,omitempty"`
	// CheckpointAge is absent for a task that has saved nothing.
	CheckpointAge *float64 `json:"checkpoint_age,omitempty"`
	StateBytes    int64    `json:"state_bytes"`

	// Metrics is the component's own counters and gauges, summed over tasks.
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// LastError is the newest error, if there is one.
	LastError     string    `json:"last_error,omitempty"`
	LastErrorTime time.Time `json:"last_error_time,omitzero"`

	recent meter.Counts
}

// Rates is tuples per second. Executed is what a bolt has settled either way.
type Rates struct {
	Emitted      float64 `json:"emitted"`
	Executed     float64 `json:"executed"`
	Acked        float64 `json:"acked"`
	Failed       float64 `json:"failed"`
	DeadLettered float64 `json:"dead_lettered"`
}

// Latency sums up a histogram. It is all zero if nothing was measured.
type Latency struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P99  float64 `json:"p99"`
}

// Edge is one subscription of a bolt to a stream.
type Edge struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Stream   string   `json:"stream"`
	Grouping string   `json:"grouping"`
	Fields   []string `json:"fields,omitempty"`
	// Transferred counts the copies sent along it, and Rate is those per second.
	Transferred uint64  `json:"transferred"`
	Rate        float64 `json:"rate"`
}

// Level says how much a finding matters.
type Level string

// The levels, mildest first.
const (
	Healthy Level = "ok"
	Warning Level = "warning"
	Trouble Level = "trouble"
)

// Diagnosis says what limits a topology, and what to change.
type Diagnosis struct {
	// Level is that of the worst finding.
	Level Level `json:"level"`
	// Bottleneck is the component that sets the pace, if one does.
	Bottleneck string `json:"bottleneck,omitempty"`
	// Findings has at least one, worst first.
	Findings []Finding `json:"findings"`
}

// Finding is one observation, in sentences.
type Finding struct {
	Level     Level  `json:"level"`
	Component string `json:"component,omitempty"`
	Text      string `json:"text"`
	Advice    string `json:"advice,omitempty"`
}

// Point is a topology at one moment, for charts.
type Point struct {
	Time       time.Time         `json:"time"`
	Components map[string]Sample `json:"components"`
}

// Sample is the [Figures] of a component that are worth a chart.
type Sample struct {
	Rate    Rates   `json:"rate"`
	Busy    float64 `json:"busy"`
	Blocked float64 `json:"blocked"`
	// Latency is Complete for a spout, and Execute for a bolt.
	Latency Latency `json:"latency"`
	Queued  int     `json:"queued"`
	Pending int     `json:"pending"`
	CPU     float64 `json:"cpu"`
	Memory  int64   `json:"memory"`
	Lag     float64 `json:"lag"`
}
