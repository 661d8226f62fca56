// Package window keeps the open windows of one task. It has no clock, goroutine or store: tuples and
// the time go in, and windows that are due and changes to save come out.
package window

import (
	"time"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

// Source is one stream of one task that feeds the bolt.
type Source struct {
	Component, Stream string
	Task              int
	// Fields are the stream's, and KeyFields those that it is grouped by, if the bolt is keyed.
	Fields, KeyFields []string
}

// Refusal is a tuple that joined no window, by its place in the batch.
type Refusal struct {
	Index int
	Late  bool
	Cause error
}

// Windows is the open windows of one task. It is not safe for concurrent use.
type Windows struct{}

// New returns the windows of task index of count, holding what was saved.
func New(spec topology.Window, sources []Source, index, count int, saved []checkpoint.Entry, now time.Time) (*Windows, error) {
	panic("unimplemented")
}

// Add takes a batch from a task and stream.
func (w *Windows) Add(task int, stream string, tuples *component.Tuples, now time.Time) []Refusal {
	panic("unimplemented")
}

// EndSource says that a task will send no more, so that it holds back no watermark.
func (w *Windows) EndSource(task int) { panic("unimplemented") }

// End says that the input has ended, which makes every open window due.
func (w *Windows) End() { panic("unimplemented") }

// Fire removes windows that are due, up to about maxBytes, and returns them as a [component.WindowBatch].
// starved says that no input is waiting; only then can a source turn idle. If no window is due, next
// is when to ask again, or zero if only input can change that.
func (w *Windows) Fire(now time.Time, starved bool, maxBytes int) (due component.Tuples, next time.Time) {
	panic("unimplemented")
}

// Changed reports whether Changes has anything to return.
func (w *Windows) Changed() bool { panic("unimplemented") }

// Changes returns what has changed since it was last called. The entries' memory is not used again.
func (w *Windows) Changes() []checkpoint.Entry { panic("unimplemented") }

// Size returns the memory that the open windows take, in bytes.
func (w *Windows) Size() int { panic("unimplemented") }
