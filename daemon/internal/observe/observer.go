package observe

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/nimbus/api"
	"rainband/multilang/protocol"
)

const (
	// freshFor is how long figures are reused, so that many viewers cost no more than one.
	freshFor = 500 * time.Millisecond
	// sampleInterval is how often history grows while nobody is looking.
	sampleInterval = 10 * time.Second
)

// Backend is where an observer gets its facts: Nimbus, or the worker of `rainband run`.
type Backend interface {
	Controls
	// Daemons is empty for a backend without any.
	Daemons(ctx context.Context) (api.Cluster, error)
	List(ctx context.Context) ([]api.Summary, error)
	Status(ctx context.Context, name string) (api.Status, error)
}

type observer struct {
	Controls
	backend Backend

	mu      sync.Mutex
	watched map[string]*watched
}

// watched is what is remembered of one topology.
type watched struct {
	mu     sync.Mutex
	latest *Topology
	past   *history
}

// New returns a source that keeps a history of the backend's topologies until ctx ends.
func New(ctx context.Context, backend Backend) Source {
	o := &observer{Controls: backend, backend: backend, watched: map[string]*watched{}}
	go func() {
		for tick := time.Tick(sampleInterval); ; {
			select {
			case <-tick:
				o.sample(ctx)
			case <-ctx.Done():
				return
			}
		}
	}()
	return o
}

// sample leaves a gap in the history of whatever does not answer.
func (o *observer) sample(ctx context.Context) {
	summaries, err := o.backend.List(ctx)
	if err != nil {
		return
	}
	o.mu.Lock()
	maps.DeleteFunc(o.watched, func(name string, _ *watched) bool {
		return !slices.ContainsFunc(summaries, func(s api.Summary) bool { return s.Name == name })
	})
	o.mu.Unlock()
	for _, summary := range summaries {
		_, _ = o.Topology(ctx, summary.Name)
	}
}

func (o *observer) Overview(ctx context.Context) (overview Overview, err error) {
	if overview.Cluster, err = o.backend.Daemons(ctx); err != nil {
		return overview, err
	}
	overview.Local, overview.Version = len(overview.Nimbuses) == 0, protocol.Release
	overview.Topologies, err = o.backend.List(ctx)
	return overview, err
}

// with brings a topology up to date, and calls use with its lock held.
func (o *observer) with(ctx context.Context, name string, use func(*watched)) error {
	o.mu.Lock()
	w := o.watched[name]
	if w == nil {
		w = &watched{}
		o.watched[name] = w
	}
	o.mu.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.latest == nil || time.Since(w.latest.Time) > freshFor {
		status, err := o.backend.Status(ctx, name)
		if err != nil {
			return err
		}
		if w.latest == nil || w.latest.ID != status.ID {
			w.past = newHistory()
		}
		w.latest = Describe(&status)
		w.past.add(w.latest)
	}
	use(w)
	return nil
}

func (o *observer) Topology(ctx context.Context, name string) (top *Topology, err error) {
	err = o.with(ctx, name, func(w *watched) { top = w.latest })
	return top, err
}

func (o *observer) Window(ctx context.Context, name string, span time.Duration) (top *Topology, err error) {
	err = o.with(ctx, name, func(w *watched) { top = w.past.window(w.latest, span) })
	return top, err
}

func (o *observer) History(ctx context.Context, name string, span time.Duration) (points []Point, err error) {
	err = o.with(ctx, name, func(w *watched) { points = w.past.since(w.latest.Time, span) })
	return points, err
}
