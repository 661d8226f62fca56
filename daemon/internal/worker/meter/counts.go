// Package meter holds what a worker measures and lets others see: counts, histograms, taps and log levels.
package meter

import (
	"maps"
	"strings"
	"time"
)

// Counts is everything about a task that only grows. Times are in seconds.
type Counts struct {
	// Emitted counts tuples, and Transferred the copies of them that went to tasks, replays included.
	Emitted     uint64 `json:"emitted"`
	Transferred uint64 `json:"transferred"`
	// Acked and Failed count a spout's records, or a bolt's input tuples.
	Acked        uint64 `json:"acked"`
	Failed       uint64 `json:"failed"`
	Replayed     uint64 `json:"replayed"`
	DeadLettered uint64 `json:"dead_lettered"`
	Late         uint64 `json:"late"`
	Restarts     uint64 `json:"restarts"`
	Errors       uint64 `json:"errors"`

	// Elapsed is the time counted. Of that, Busy was in the component's code and Blocked waiting for receivers.
	Elapsed float64 `json:"elapsed"`
	Busy    float64 `json:"busy"`
	Blocked float64 `json:"blocked"`
	// CPU is that of the task's child processes.
	CPU float64 `json:"cpu"`

	// Execute is a bolt's time in its code for each tuple, and Process its time from being given a
	// tuple to settling it. Complete is a spout's time from emitting a record to its settling.
	Execute  Histogram `json:"execute,omitzero"`
	Process  Histogram `json:"process,omitzero"`
	Complete Histogram `json:"complete,omitzero"`

	// Streams is Emitted by stream, and Edges is Transferred by stream and bolt.
	Streams map[string]uint64 `json:"streams,omitempty"`
	Edges   map[Edge]uint64   `json:"edges,omitempty"`
}

// Edge names the way from a task to a bolt: the bolt's id, a slash, and the stream.
type Edge string

// EdgeTo returns the edge along a stream to a bolt.
func EdgeTo(bolt, stream string) Edge { return Edge(bolt + "/" + stream) }

// Ends returns what [EdgeTo] was given.
func (e Edge) Ends() (bolt, stream string) {
	bolt, stream, _ = strings.Cut(string(e), "/")
	return bolt, stream
}

// Plus returns the sum of two counts.
func (c *Counts) Plus(other *Counts) Counts { return c.combine(other, 1) }

// Since returns what has been counted after an earlier reading of the same task.
func (c *Counts) Since(earlier *Counts) Counts { return c.combine(earlier, -1) }

func (c *Counts) tallies() []*uint64 {
	return []*uint64{&c.Emitted, &c.Transferred, &c.Acked, &c.Failed, &c.Replayed, &c.DeadLettered, &c.Late, &c.Restarts, &c.Errors}
}

func (c *Counts) times() []*float64 { return []*float64{&c.Elapsed, &c.Busy, &c.Blocked, &c.CPU} }

// combine subtracts whole numbers by wrapping around.
func (c *Counts) combine(other *Counts, sign int) Counts {
	result := *c
	tallies, times := result.tallies(), result.times()
	for i, tally := range other.tallies() {
		*tallies[i] += uint64(sign) * *tally
	}
	for i, seconds := range other.times() {
		*times[i] = max(*times[i]+float64(sign)**seconds, 0)
	}
	result.Execute.combine(&other.Execute, sign)
	result.Process.combine(&other.Process, sign)
	result.Complete.combine(&other.Complete, sign)
	result.Streams, result.Edges = combineMaps(c.Streams, other.Streams, sign), combineMaps(c.Edges, other.Edges, sign)
	return result
}

func combineMaps[K comparable](one, other map[K]uint64, sign int) map[K]uint64 {
	if len(other) == 0 {
		return one
	}
	result := make(map[K]uint64, len(other))
	maps.Copy(result, one)
	for key, count := range other {
		result[key] += uint64(sign) * count
	}
	return result
}

// Reading is what a task has counted, with what it holds now.
type Reading struct {
	// Total runs from the worker's start, and Recent covers about the last ten seconds, but for CPU.
	Total  Counts `json:"total"`
	Recent Counts `json:"recent"`
	// Started is when Total began.
	Started time.Time `json:"started"`
	// Oldest is the age of the oldest tuple that a bolt has in hand, and CheckpointAge that of its last save.
	Oldest        float64  `json:"oldest"`
	CheckpointAge *float64 `json:"checkpoint_age,omitempty"`
	// Cores is the recent CPU of its children, and Memory their resident bytes.
	Cores  float64 `json:"cores"`
	Memory int64   `json:"memory"`
}
