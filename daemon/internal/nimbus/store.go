package nimbus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/nimbus/lifecycle"
	"rainband/daemon/internal/store"
)

// This file reaches a topology's saved data, through supervisors. The topology may have been killed.

// storeCallTimeout finds a frozen supervisor. It allows for reading the largest state.
const storeCallTimeout = 5 * time.Minute

// place is one store of a topology: a supervisor's SQLite file, or its PostgreSQL database.
type place struct {
	m    *monitor
	home cluster.Home
	// machine is empty for PostgreSQL.
	machine string
}

// homeOf finds the data of the topology that a request names.
func (m *monitor) homeOf(r *http.Request) (cluster.Home, error) {
	name := r.PathValue("name")
	if state, exists := m.view().states[name]; exists {
		return state.Topology.Home, nil
	}
	killed, err := cluster.Killed.Get(r.Context(), m.ledger.store, name)
	if errors.Is(err, cluster.ErrNotFound) {
		err = unknownTopology(name)
	}
	if err != nil {
		return cluster.Home{}, err
	}
	return killed.Home, nil
}

// placesOf lists the database, if there is one, and then the machines.
func (m *monitor) placesOf(home cluster.Home, machines []string) (places []place) {
	if home.URL != "" {
		places = append(places, place{m, home, ""})
	}
	for _, machine := range machines {
		places = append(places, place{m, home, machine})
	}
	return places
}

// post asks the place's supervisor. For a database that is any, but first one that has run the topology.
func (p place) post(ctx context.Context, path string, call cluster.StoreCall) (*http.Response, error) {
	live, candidates := p.m.view().supervisors, []string{p.machine}
	failure := fmt.Errorf("supervisor %s is not running", p.machine)
	if p.machine == "" {
		call.URL, failure = p.home.URL, errors.New("no supervisor is running")
		candidates = slices.Concat(p.home.Machines, slices.Sorted(maps.Keys(live)))
	}
	for _, id := range candidates {
		if live[id] == nil {
			continue
		}
		response, err := cluster.Post(ctx, p.m.client, live[id].Address, path, call)
		if err == nil || errors.As(err, new(cluster.AnswerError)) {
			return response, err
		}
		failure = fmt.Errorf("supervisor %s does not answer: %w", id, err)
	}
	return nil, failure
}

func (p place) ask(ctx context.Context, path string, call cluster.StoreCall, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, storeCallTimeout)
	defer cancel()
	response, err := p.post(ctx, path, call)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(answer)
}

func streamState(m *monitor, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), storeCallTimeout)
	defer cancel()
	response, err := m.askForState(ctx, r)
	if err != nil {
		answer(w, nil, err)
		return
	}
	defer response.Body.Close()
	w.Header().Set("Content-Type", "application/jsonl")
	w.Header().Set("Content-Length", strconv.FormatInt(response.ContentLength, 10))
	_, _ = io.Copy(w, response.Body) // The length tells the client if it is cut short.
}

func (m *monitor) askForState(ctx context.Context, r *http.Request) (*http.Response, error) {
	home, err := m.homeOf(r)
	if err != nil {
		return nil, err
	}
	name, query := r.PathValue("name"), store.StateQuery{Bolt: r.FormValue("bolt"), After: r.FormValue("after")}
	if !home.Bolts[query.Bolt].State {
		bolts := slices.DeleteFunc(slices.Sorted(maps.Keys(home.Bolts)), func(id string) bool { return !home.Bolts[id].State })
		return nil, refuse(http.StatusNotFound, "%v", store.NoStateError(name, query.Bolt, bolts))
	}
	if query.Limit, err = limitOf(r); err != nil {
		return nil, err
	}
	if query.Dropped = home.Dropped[query.Bolt]; r.Form.Has("key") {
		query.Key = new(r.FormValue("key"))
	}
	response, err := m.placesOf(home, []string{home.Machine})[0].post(ctx, cluster.StatePath, cluster.StoreCall{Topology: name, State: query})
	if err != nil {
		return nil, fmt.Errorf("cannot read the state of %s: %w", name, err)
	}
	return response, nil
}

func limitOf(r *http.Request) (int, error) {
	limit, err := strconv.Atoi(r.FormValue("limit"))
	if r.Form.Has("limit") && (err != nil || limit < 0) {
		return 0, refuse(http.StatusBadRequest, "limit must be a whole number")
	}
	return limit, nil
}

// purge deletes what a killed topology has left. The record goes first, so that a submit that comes
// meanwhile starts afresh, and it stays for as long as some of the data is out of reach.
func purge(m *monitor, r *http.Request) (any, error) {
	name := r.PathValue("name")
	var home cluster.Home
	err := m.changeKilled(name, func(killed *cluster.Topology) *cluster.Topology {
		home = killed.Home
		home.Purged = lifecycle.NextRank(home, time.Now())
		return &cluster.Topology{Home: cluster.Home{
			Machines: home.Machines, Files: home.Files, URL: home.URL, Rank: home.Purged, Purged: home.Purged,
		}}
	})
	if err != nil {
		return nil, err
	}
	var result api.Purged
	for _, p := range slices.Backward(m.placesOf(home, home.Machines)) { // the database last
		call := cluster.StoreCall{Topology: name, Rank: home.Purged, Unopposed: len(result.Gaps) == 0}
		if err := p.ask(r.Context(), cluster.PurgePath, call, &struct{}{}); err != nil {
			result.Gaps = append(result.Gaps, err.Error())
		}
	}
	if len(result.Gaps) > 0 {
		return result, nil
	}
	return result, m.changeKilled(name, func(killed *cluster.Topology) *cluster.Topology {
		if killed.Home.Rank == home.Purged {
			return nil
		}
		return killed
	})
}

// changeKilled replaces the record of a killed topology, or deletes it if change returns nil.
func (m *monitor) changeKilled(name string, change func(*cluster.Topology) *cluster.Topology) error {
	err := m.change(name, func(state lifecycle.State) (lifecycle.State, error) {
		if state.Topology.ID != "" {
			return state, refuse(http.StatusConflict, "%s is %s, and only a killed topology can be purged", name, state.Status())
		}
		killed, err := cluster.Killed.Get(m.term, m.ledger.store, name)
		if errors.Is(err, cluster.ErrNotFound) {
			err = unknownTopology(name)
		}
		if err != nil {
			return state, err
		}
		op := cluster.Killed.DeleteOp(name)
		if next := change(killed); next != nil {
			if op, err = cluster.Killed.Op(cluster.Set, name, next); err != nil {
				return state, err
			}
		}
		if err := m.ledger.store.Commit(m.term, m.ledger.fence, op); err != nil {
			return state, err
		}
		return state, errNoTopologyChanged
	})
	if errors.Is(err, errNoTopologyChanged) {
		return nil
	}
	return err
}

var errNoTopologyChanged = errors.New("the request changes no topology")

// describeStore says where a topology's data is kept.
func describeStore(state lifecycle.State) string {
	switch home := state.Topology.Home; {
	case home.URL != "":
		return "PostgreSQL"
	case home.Machine != "":
		return "SQLite on supervisor " + home.Machine
	}
	return ""
}
