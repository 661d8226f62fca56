package topology

import (
	"slices"
	"time"

	"rainband/multilang/component"
)

// State gives a bolt a mapping that the worker keeps.
type State struct {
	// TTL removes a key this long after its last write; zero keeps it.
	TTL time.Duration `json:"ttl,omitempty"`
}

// Window gathers a bolt's input into windows. Exactly one of Length, Count and Gap is set.
type Window struct {
	// Slide and SlideCount equal Length and Count in a tumbling window.
	Length     time.Duration `json:"length,omitempty"`
	Slide      time.Duration `json:"slide,omitempty"`
	Count      int           `json:"count,omitempty"`
	SlideCount int           `json:"slide_count,omitempty"`
	Gap        time.Duration `json:"gap,omitempty"`

	// Time is the field that holds the event time; empty means processing time.
	Time string `json:"time,omitempty"`
	// Unit is that of an epoch number: s, ms, us or ns. Empty accepts only numbers that leave no doubt.
	Unit string `json:"unit,omitempty"`
	// Zone is UTC if a date or time that names no zone is to be read as that. Otherwise it is refused.
	Zone string        `json:"zone,omitempty"`
	Lag  time.Duration `json:"lag,omitempty"`
	Idle time.Duration `json:"idle,omitempty"`
	// Late is the stream for late tuples. Without one they are dead-lettered.
	Late string `json:"late,omitempty"`
}

// Stateful reports whether the worker keeps anything for the bolt.
func (c *Component) Stateful() bool { return c.State != nil || c.Window != nil }

// Keyed reports whether every input of the bolt has the fields grouping.
func (c *Component) Keyed() bool {
	return !slices.ContainsFunc(c.Inputs, func(edge component.Edge) bool { return edge.Grouping != component.Fields })
}

// Stateful reports whether any bolt has state or a window.
func (t *Topology) Stateful() bool { return slices.ContainsFunc(t.Components, (*Component).Stateful) }

// Global reports whether every input of the bolt has the global grouping.
func (c *Component) Global() bool {
	return !slices.ContainsFunc(c.Inputs, func(edge component.Edge) bool { return edge.Grouping != component.Global })
}
