// Package topology reads and checks topology files, and describes the graph that they define.
package topology

import (
	"time"

	"rainband/daemon/internal/config"
	"rainband/multilang/component"
)

// Guarantee is what a topology promises about each record.
type Guarantee string

// The guarantees, as they are spelt in a topology file.
const (
	AtMostOnce  Guarantee = "at-most-once"
	AtLeastOnce Guarantee = "at-least-once"
	ExactlyOnce Guarantee = "exactly-once"
)

// Topology is a checked topology with its defaults filled in. It survives a round trip through JSON.
// `${env:NAME}` references are still unresolved.
type Topology struct {
	Name      string    `json:"name"`
	Guarantee Guarantee `json:"guarantee"`
	// Config is every layer from storm.yaml up to and including `-c`. The defaults are left out, so that
	// a cluster can put its own settings underneath.
	Config config.Values `json:"config"`
	// Shims says that children get Rainband's storm.py, storm.rb and storm.js wherever the folder has none.
	Shims bool `json:"shims,omitempty"`
	// Components is sorted by id. Task ids run from 1 through them in that order.
	Components []*Component `json:"components"`
}

// Role says whether a component is a spout or a bolt.
type Role string

// The roles.
const (
	Spout Role = "spout"
	Bolt  Role = "bolt"
)

// Component is one spout or bolt. Exactly one of Run, Pipe and Use is set.
type Component struct {
	ID   string `json:"id"`
	Role Role   `json:"role"`

	// Run is the argv of a child that speaks the protocol.
	Run  []string          `json:"run,omitempty"`
	Pipe *Pipe             `json:"pipe,omitempty"`
	Use  string            `json:"use,omitempty"`
	With component.Options `json:"with,omitempty"`
	// Secrets names the options under With that are declared secret.
	Secrets []string `json:"secrets,omitempty"`

	// Parallelism is the number of executors, which the scheduler places; it is at most Tasks.
	Parallelism int `json:"parallelism"`
	Tasks       int `json:"tasks"`
	FirstTask   int `json:"first_task"`
	// Placement lists labels that a supervisor must have to run this component.
	Placement map[string]string `json:"placement,omitempty"`

	Inputs  []component.Edge    `json:"inputs,omitempty"`
	Outputs map[string][]string `json:"outputs,omitempty"`

	// State and Window are nil for a bolt without them.
	State  *State  `json:"state,omitempty"`
	Window *Window `json:"window,omitempty"`

	Env map[string]string `json:"env,omitempty"`
	// Config is the component's own layer alone.
	Config config.Values `json:"config,omitempty"`

	// Timeout and StartTimeout are zero where the configuration decides.
	Timeout      time.Duration `json:"timeout,omitempty"`
	StartTimeout time.Duration `json:"start_timeout,omitempty"`
	Concurrency  int           `json:"concurrency"`
	Batch        Batch         `json:"batch"`
	Retry        Retry         `json:"retry"`
}

// Pipe is a shell command whose lines are tuples.
type Pipe struct {
	Command string `json:"command"`
	// In and Out are text, tsv or jsonl.
	In  string `json:"in"`
	Out string `json:"out"`
	// Types converts output columns, by field name.
	Types map[string]string `json:"types,omitempty"`
	// Scope is batch, all, or empty if the file does not say.
	Scope string `json:"scope,omitempty"`
}

// Batch bounds the batches that a bolt is given, or a spout is asked for.
type Batch struct {
	// Max is the most tuples in a batch; zero leaves it to the worker.
	Max int `json:"max,omitempty"`
	// Wait is how long a bolt's batch may wait to reach Max.
	Wait time.Duration `json:"wait,omitempty"`
}

// Retry is the policy for records that fail. A zero field is unset: the policy of the bolt where a
// record failed comes first, then that of its spout, then the configuration.
type Retry struct {
	Attempts   int           `json:"attempts,omitempty"`
	Backoff    time.Duration `json:"backoff,omitempty"`
	MaxBackoff time.Duration `json:"max_backoff,omitempty"`
}
