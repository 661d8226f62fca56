package nimbus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/nimbus/lifecycle"
	"rainband/daemon/internal/nimbus/scheduler"
	"rainband/daemon/internal/topology"
)

const (
	// maxVersionBytes leaves room in one commit for the three versions of an update, and the workers.
	maxVersionBytes = cluster.MaxCommitBytes / 5
	// progressTimeout is when a client hears that a change has got no further.
	progressTimeout = 5 * time.Second
)

func setActive(m *monitor, r *http.Request) error {
	name := r.PathValue("name")
	return m.change(name, func(state lifecycle.State) (lifecycle.State, error) {
		if state.Topology.ID == "" {
			return state, unknownTopology(name)
		}
		if status := state.Status(); status == "KILLED" || status == "FAILED" {
			return state, refuse(http.StatusConflict, "%s is %s, so its spouts do not run", name, status)
		}
		state.Assignment.Active = r.PathValue("active") == "true"
		return state, nil
	})
}

func (n *Nimbus) beginChange(m *monitor, r *http.Request) error {
	name := r.PathValue("name")
	var request api.Request
	if err := decode(r, cluster.MaxRequestBytes, &request); err != nil {
		return err
	}
	if request.ID == "" {
		return refuse(http.StatusBadRequest, "the request has no id")
	}
	if request.Kind == cluster.Submit || request.Kind == cluster.Update {
		if err := n.admit(r.Context(), name, request.Version); err != nil {
			return err
		}
	}
	if err := m.checkTotals(r.Context(), m.view().states[name], request); err != nil {
		return err
	}
	return m.change(name, func(state lifecycle.State) (lifecycle.State, error) {
		if state.Knows(request.ID) {
			return state, nil
		}
		if err := checkName(state, name, request.Kind); err != nil {
			return state, err
		}
		if request.Kind == cluster.Submit {
			return m.submit(state, request)
		}
		return m.begin(state, request)
	})
}

func checkAllowed(m *monitor, r *http.Request) error {
	name := r.PathValue("name")
	return checkName(m.view().states[name], name, cluster.ChangeKind(r.PathValue("kind")))
}

// checkName wants a name to be free for a submit, as that of a failed topology is, and taken for any other change.
func checkName(state lifecycle.State, name string, kind cluster.ChangeKind) error {
	switch exists := state.Topology.ID != ""; {
	case kind != cluster.Submit && !exists:
		return unknownTopology(name)
	case kind == cluster.Submit && exists && state.Topology.Failure == "":
		return refuse(http.StatusConflict, "a topology named %s already exists (%s); replace it with `rainband update`, "+
			"kill it, or give this one another --name", name, state.Status())
	}
	return nil
}

// admit checks a version, puts the cluster's settings under its own, and has its bundle replicated.
func (n *Nimbus) admit(ctx context.Context, name string, version *cluster.Version) error {
	if version == nil || version.Topology == nil || version.Topology.Name != name || !isWellFormed(version.Topology) {
		return refuse(http.StatusBadRequest, "the request holds no well-formed topology named %.80q", name)
	}
	conf := config.Merge(n.options.Config.ForTopology(), version.Topology.Config)
	version.Topology.Config = conf
	if err := config.Check(conf); err != nil {
		return refuse(http.StatusBadRequest, "%v", err)
	}
	if stored, err := cluster.Encode(version); err != nil || len(stored) > maxVersionBytes {
		return refuse(http.StatusBadRequest, "the description of %s takes %d kB compressed, and the limit is %d kB; "+
			"move large values from the configuration into files", name, len(stored)/1000, maxVersionBytes/1000)
	}
	if !n.bundles.Want(version.Bundle) {
		return refuse(http.StatusGone, "the leading Nimbus lacks the bundle, since it changed during the upload; try again")
	}
	ctx, cancel := context.WithTimeout(ctx, config.ReplicationWait.Get(conf))
	defer cancel()
	return n.bundles.Replicate(ctx, version.Bundle, config.MinReplication.Get(conf))
}

// isWellFormed checks what the scheduler relies on. The client has checked the rest.
func isWellFormed(top *topology.Topology) bool {
	next := 1
	for _, c := range top.Components {
		if c == nil || c.FirstTask != next || c.Parallelism < 1 || c.Parallelism > c.Tasks || c.Tasks > config.MaxTasks {
			return false
		}
		next += c.Tasks
	}
	return next > 1 && next <= config.MaxTasks+1
}

// submit takes over from a failed topology that it replaces, or from a killed one. It runs in the monitor's goroutine.
func (m *monitor) submit(failed lifecycle.State, request api.Request) (lifecycle.State, error) {
	next := lifecycle.New(request.ID, cluster.RandomID(), *request.Version, !request.Inactive, time.Now())
	earlier := &failed.Topology
	if earlier.ID == "" {
		if killed, err := cluster.Killed.Get(m.term, m.ledger.store, next.Name()); err == nil {
			earlier = killed
		} else if !errors.Is(err, cluster.ErrNotFound) {
			return failed, err
		}
	}
	next = next.Succeed(*earlier, m.facts)
	version, err := inherit(next, next.Assignment.Version, request)
	next.Assignment.Version = *version
	return next, err
}

func inherit(state lifecycle.State, version cluster.Version, request api.Request) (*cluster.Version, error) {
	version, err := state.Inherit(version, request.DropState, time.Now())
	if err != nil {
		err = refuse(http.StatusConflict, "%v", err)
	}
	return &version, err
}

// begin starts an update, a rebalance or a kill. It runs in the monitor's goroutine.
func (m *monitor) begin(state lifecycle.State, request api.Request) (lifecycle.State, error) {
	change := newChange(state, request.ID, request.Kind, request.Wait)
	var err error
	switch request.Kind {
	case cluster.Kill:
	case cluster.Update:
		change.Next, err = inherit(state, *request.Version, request)
		change.Next.Number = state.Assignment.Version.Number + 1
	case cluster.Rebalance:
		change.Next, err = rebalanced(state.Assignment.Version, request)
	default:
		err = refuse(http.StatusBadRequest, "%.40q is not a change that can be asked for", request.Kind)
	}
	if err != nil {
		return state, err
	}
	next, err := state.Begin(change)
	if err != nil {
		return state, refuse(http.StatusConflict, "%v", err)
	}
	if change.Next != nil {
		err = m.checkPlacement(state, *change.Next)
	}
	return next, err
}

func newChange(state lifecycle.State, id string, kind cluster.ChangeKind, wait *time.Duration) cluster.Change {
	if wait != nil {
		return cluster.Change{ID: id, Kind: kind, Wait: *wait}
	}
	change, top := cluster.Change{ID: id, Kind: kind, Patient: true}, state.Assignment.Version.Topology
	for _, c := range top.Components {
		change.Wait = max(change.Wait, cmp.Or(c.Timeout, config.MessageTimeout.Get(config.Merge(top.Config, c.Config))))
	}
	return change
}

func rebalanced(version cluster.Version, request api.Request) (*cluster.Version, error) {
	top := *version.Topology
	top.Config, top.Components = config.Merge(top.Config), slices.Clone(top.Components)
	if request.Workers != 0 {
		config.Workers.Set(top.Config, request.Workers)
	}
	if err := config.Check(top.Config); err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	for _, id := range slices.Sorted(maps.Keys(request.Executors)) {
		c, executors := top.Component(id), request.Executors[id]
		if c == nil {
			return nil, unknownComponent(&top, id)
		}
		if executors < 1 || executors > c.Tasks {
			return nil, refuse(http.StatusBadRequest, "%s can have from 1 to %d executors, which is its number of tasks; "+
				"for more, raise its `tasks` and use `rainband update`", id, c.Tasks)
		}
		changed := *c
		changed.Parallelism = executors
		top.Components[slices.Index(top.Components, c)] = &changed
	}
	version.Topology = &top
	return &version, nil
}

func unknownComponent(top *topology.Topology, id string) error {
	var ids []string
	for _, c := range top.Components {
		ids = append(ids, c.ID)
	}
	return refuse(http.StatusBadRequest, "%s has no component %.80q; it has %s", top.Name, id, strings.Join(ids, ", "))
}

// checkPlacement refuses to stop a topology for a version that would then have nowhere to run.
func (m *monitor) checkPlacement(state lifecycle.State, version cluster.Version) error {
	jobs := []scheduler.Job{state.JobAfter(version)}
	for name, other := range m.states {
		if name != state.Name() {
			job := other.Job()
			job.Hold = true
			jobs = append(jobs, job)
		}
	}
	if waiting := scheduler.Plan(m.fleet.machines, jobs)[0].Waiting; len(waiting) > 0 {
		return refuse(http.StatusConflict, "%s is left as it is, because %s could not be placed: %s",
			state.Name(), waiting[0].Component, waiting[0].Reason)
	}
	return nil
}

// awaitProgress answers once a change is past the stage that the client knows, or after a while.
func awaitProgress(m *monitor, r *http.Request) (any, error) {
	timeout := time.After(progressTimeout)
	for {
		view := m.view()
		state, err := view.named(r)
		if err != nil {
			return m.outcomeOfKill(r, err)
		}
		progress := progressOf(state, r.PathValue("id"), view.beats)
		if progress.Done || progress.Stage != r.FormValue("after") {
			return progress, nil
		}
		select {
		case <-view.stale:
		case <-timeout:
			return progress, nil
		case <-m.term.Done():
			return nil, errNotLeading
		}
	}
}

// outcomeOfKill answers for a topology that has been removed, since a slow client may have missed its last stages.
func (m *monitor) outcomeOfKill(r *http.Request, unknown error) (any, error) {
	killed, err := cluster.Killed.Get(r.Context(), m.ledger.store, r.PathValue("name"))
	if err != nil || killed.Outcome.ID != r.PathValue("id") {
		return nil, unknown
	}
	return api.Progress{Done: true, Note: killed.Outcome.Note}, nil
}

func progressOf(state lifecycle.State, id string, beats map[string]*cluster.Beat) api.Progress {
	change, outcome := state.Topology.Change, state.Topology.Outcome
	switch {
	case outcome.ID == id:
		return api.Progress{Done: true, Error: outcome.Error, Note: outcome.Note}
	case !state.Knows(id):
		return api.Progress{Done: true, Error: fmt.Sprintf("another command has overtaken this one; %s is %s", state.Name(), state.Status())}
	}
	progress := api.Progress{Stage: state.Stage(), Waiting: state.Waiting, Note: change.Note}
	if len(state.Waiting) > 0 {
		progress.Stage = fmt.Sprintf("%s is waiting: %s", state.Waiting[0].Component, state.Waiting[0].Reason)
	}
	for _, w := range state.Assignment.Workers {
		if beat := beats[w.ID]; beat != nil && beat.State == cluster.WorkerStarting && beat.Failures == 0 && beat.Problem != "" {
			progress.Stage = fmt.Sprintf("%s: %.300s", state.Stage(), beat.Problem)
		}
	}
	return progress
}
