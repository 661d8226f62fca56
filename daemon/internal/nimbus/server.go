package nimbus

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"time"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/bundle"
	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/nimbus/lifecycle"
)

var errNoBundle = refuse(http.StatusNotFound, "this Nimbus lacks the bundle")

func (n *Nimbus) routes() http.Handler {
	const topology = api.TopologiesPath + "/{name}"
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+cluster.BundlesPath+"{hash}", n.sendBundle)
	mux.HandleFunc("PUT "+cluster.BundlesPath+"{hash}", func(w http.ResponseWriter, r *http.Request) {
		answer(w, struct{}{}, n.keepBundle(r))
	})
	mux.Handle("POST "+cluster.LogLevelPath, cluster.ServeLogLevel(n.options.LogLevels))
	mux.HandleFunc("GET "+topology+"/logs", n.onLeader(streamLogs))
	mux.HandleFunc("GET "+topology+"/state", n.onLeader(streamState))
	mux.HandleFunc("GET "+topology+"/tap", n.onLeader(streamTap))
	query := func(pattern string, ask func(*monitor, *http.Request) (any, error)) {
		mux.HandleFunc(pattern, n.onLeader(func(m *monitor, w http.ResponseWriter, r *http.Request) {
			value, err := ask(m, r)
			answer(w, value, err)
		}))
	}
	command := func(pattern string, do func(*monitor, *http.Request) error) {
		query(pattern, func(m *monitor, r *http.Request) (any, error) { return struct{}{}, do(m, r) })
	}
	query("GET "+api.ClusterPath, n.describeCluster)
	query("GET "+api.ConfigPath, n.describeConfig)
	query("POST "+api.DaemonLevelsPath, n.daemonLevels)
	query("GET "+api.UIPath, n.describeUI)
	query("GET "+api.TopologiesPath, listTopologies)
	query("GET "+topology, describeTopology)
	query("GET "+topology+"/config", describeTopologyConfig)
	query("GET "+topology+"/errors", listErrors)
	query("GET "+topology+"/changes/{id}", awaitProgress)
	query("GET "+topology+"/dead-letters", listLetters)
	query("POST "+topology+"/dead-letters/replay", n.replayLetters)
	query("POST "+topology+"/dead-letters/purge", purgeLetters)
	query("DELETE "+topology+"/store", purge)
	command("GET "+api.ClusterPath+"/bundles/{hash}", n.findBundle)
	command("PUT "+api.ClusterPath+"/bundles/{hash}", func(_ *monitor, r *http.Request) error { return n.keepBundle(r) })
	command("GET "+topology+"/allows/{kind}", checkAllowed)
	command("POST "+topology+"/changes", n.beginChange)
	command("PUT "+topology+"/active/{active}", setActive)
	command("PUT "+topology+"/log-level", setLogLevel)
	return auth.Versioned(mux)
}

// onLeader runs a handler if this Nimbus leads, and otherwise tells the client where to go.
func (n *Nimbus) onLeader(handle func(*monitor, http.ResponseWriter, *http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch role := n.currentRole(); {
		case role.monitor != nil:
			handle(role.monitor, w, r)
		case role.trouble != nil:
			http.Error(w, explain(role.trouble), api.StatusNoStore)
		default:
			w.Header().Set(api.LeaderHeader, role.leader)
			http.Error(w, "it is standing by for "+role.leader, api.StatusNotLeader)
		}
	}
}

func explain(err error) string {
	if errors.Is(err, cluster.ErrUnavailable) {
		return "Nimbus is up, but cannot reach ZooKeeper"
	}
	return err.Error()
}

func answer(w http.ResponseWriter, value any, err error) {
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		_ = cluster.EncodeJSON(w, value) // It fails only if the client has left.
		return
	}
	status := http.StatusInternalServerError
	if refusal, ok := errors.AsType[api.RefusedError](err); ok {
		status = refusal.Status
	}
	switch {
	case errors.Is(err, errUncertain):
		status = api.StatusUncertain
	case errors.Is(err, errNotLeading), errors.Is(err, cluster.ErrUnavailable):
		status = api.StatusNoStore
	case errors.Is(err, bundle.ErrCorrupt), errors.Is(err, bundle.ErrRefused):
		status = http.StatusBadRequest
	}
	http.Error(w, explain(err), status)
}

func refuse(status int, format string, args ...any) error {
	return api.RefusedError{Status: status, Reason: fmt.Sprintf(format, args...)}
}

func decode(r *http.Request, limit int64, into any) error {
	if err := gate.DecodeJSON(r, limit, into); err != nil {
		return refuse(http.StatusBadRequest, "cannot read the request as JSON: %v", err)
	}
	return nil
}

func unknownTopology(name string) error {
	return refuse(http.StatusNotFound, "there is no topology named %.80q; `rainband list` shows those that there are", name)
}

// named returns the topology that a request is about.
func (s *snapshot) named(r *http.Request) (lifecycle.State, error) {
	state, exists := s.states[r.PathValue("name")]
	if !exists {
		return state, unknownTopology(r.PathValue("name"))
	}
	return state, nil
}

func (n *Nimbus) sendBundle(w http.ResponseWriter, r *http.Request) {
	file, err := n.bundles.File(r.PathValue("hash"))
	if errors.Is(err, fs.ErrNotExist) {
		err = errNoBundle
	}
	if err != nil {
		answer(w, nil, err)
		return
	}
	defer file.Close()
	w.Header().Set("Content-Type", "application/gzip")
	http.ServeContent(w, r, "", time.Time{}, file)
}

func (n *Nimbus) keepBundle(r *http.Request) error {
	err := n.bundles.Put(r.PathValue("hash"), r.Body)
	if err == nil {
		return nil
	}
	// A client that is still sending would see a broken connection and not the reason.
	_, _ = io.CopyN(io.Discard, r.Body, bundle.MaxArchiveBytes)
	return fmt.Errorf("the Nimbus at %s cannot store the bundle: %w", n.self.Address, err)
}

func (n *Nimbus) findBundle(_ *monitor, r *http.Request) error {
	if !n.bundles.Sound(r.PathValue("hash")) {
		return errNoBundle
	}
	return nil
}
