package nimbus

import (
	"context"
	"net/http"
	"slices"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/lifecycle"
	"rainband/daemon/internal/worker/meter"
)

// tapRetry separates attempts to tap a worker that is starting or out of reach.
const tapRetry = time.Second

// streamTap merges the taps of a topology's workers. It ends with their generation, and the client asks again.
func streamTap(m *monitor, w http.ResponseWriter, r *http.Request) {
	state, err := m.view().named(r)
	if err != nil {
		answer(w, nil, err)
		return
	}
	top, query := state.Assignment.Version.Topology, meter.ParseTapQuery(r.URL.Query())
	sources, err := query.Sources(top)
	if err != nil {
		answer(w, nil, refuse(http.StatusBadRequest, "%v", err))
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(m.term, cancel)()
	seen := make(chan meter.Tapped)
	for _, worker := range state.Assignment.Workers {
		if slices.ContainsFunc(sources, func(source meter.Source) bool {
			return slices.ContainsFunc(top.Component(source.Component).TaskIDs(), func(id int) bool { return slices.Contains(worker.Tasks, id) })
		}) {
			go m.tapWorker(ctx, worker, query, seen)
		}
	}
	if http.NewResponseController(w).Flush() == nil {
		cluster.Stream(w, func(send func(meter.Tapped) error) error { m.relay(ctx, state, seen, send); return nil })
	}
}

func (m *monitor) relay(ctx context.Context, state lifecycle.State, seen <-chan meter.Tapped, send func(meter.Tapped) error) {
	for {
		view := m.view()
		now := view.states[state.Name()]
		sameWorkers := slices.EqualFunc(now.Assignment.Workers, state.Assignment.Workers, func(a, b cluster.Worker) bool { return a.ID == b.ID })
		if now.Topology.ID != state.Topology.ID || !sameWorkers {
			return
		}
		select {
		case tuple := <-seen:
			if send(tuple) != nil {
				return
			}
		case <-view.stale:
		case <-ctx.Done():
			return
		}
	}
}

func (m *monitor) tapWorker(ctx context.Context, worker cluster.Worker, query meter.TapQuery, seen chan<- meter.Tapped) {
	values := query.Values()
	values.Set("worker", worker.ID)
	for again := true; again; again = sleep(ctx, tapRetry) {
		live := m.view().supervisors[worker.Supervisor]
		if live == nil {
			continue
		}
		body, err := cluster.Fetch(ctx, m.client, live.Address, cluster.TapPath+"?"+values.Encode())
		if err == nil {
			err = cluster.Each(body, func(tuple meter.Tapped) error {
				select {
				case seen <- tuple:
				case <-ctx.Done():
				}
				return ctx.Err()
			})
		}
		if err != nil && ctx.Err() == nil {
			m.log.Debug("cannot tap a worker", "worker", worker.ID, "error", err)
		}
	}
}

func setLogLevel(m *monitor, r *http.Request) error {
	const maxBytes = 4 << 10
	var level meter.LogLevel
	if err := decode(r, maxBytes, &level); err != nil {
		return err
	}
	name := r.PathValue("name")
	return m.change(name, func(state lifecycle.State) (lifecycle.State, error) {
		if state.Topology.ID == "" {
			return state, unknownTopology(name)
		}
		if top := state.Assignment.Version.Topology; level.Component != "" && top.Component(level.Component) == nil {
			return state, unknownComponent(top, level.Component)
		}
		state.Assignment.LogLevels = meter.WithLevel(state.Assignment.LogLevels, level)
		return state, nil
	})
}
