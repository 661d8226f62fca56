package workerproc

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"time"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/observe/vitals"
	"rainband/daemon/internal/worker"
)

// MaxRequestBytes limits what a worker is sent. It allows for the largest dead letter that a store can hold.
const MaxRequestBytes = 1 << 30

// api is what a worker serves to its supervisor, from before its dependencies are installed until it exits.
type api struct {
	heartbeat time.Duration

	offering    sync.Mutex // makes the handlers one sender
	assignments chan *cluster.Assignment

	worker Worker // set before opened is closed
	opened chan struct{}
}

func startAPI(folder Folder, spec Spec, credential *auth.Credential, log *slog.Logger) (*api, error) {
	listener, err := credential.Listen("127.0.0.1:0", log)
	if err != nil {
		return nil, err
	}
	served := &api{
		heartbeat:   spec.Timeout / heartbeatsPerTimeout,
		assignments: make(chan *cluster.Assignment, 1),
		opened:      make(chan struct{}),
	}
	routes := http.NewServeMux()
	routes.HandleFunc("PUT "+assignmentPath, served.assign)
	routes.HandleFunc("GET "+statusPath, served.answer)
	routes.HandleFunc("GET "+watchPath, served.watch)
	routes.HandleFunc("GET "+vitalsPath, func(response http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(response).Encode(vitals.Read()) // It fails only if the client has left.
	})
	routes.HandleFunc("GET "+tapPath, served.tap)
	routes.HandleFunc("POST "+injectPath, served.inject)
	server := gate.NewMemberServer(auth.Versioned(http.StripPrefix("/"+spec.Worker.ID, routes)), log)
	go func() { _ = server.Serve(listener) }() // if it fails, the supervisor hears nothing and replaces the worker
	return served, os.WriteFile(folder.path(addressFile), []byte(listener.Addr().String()), 0o600)
}

func (a *api) offer(opened Worker) {
	a.worker = opened
	close(a.opened)
}

func (a *api) status(take func(Worker) worker.Status) *worker.Status {
	select {
	case <-a.opened:
		return new(take(a.worker))
	default:
		return nil
	}
}

func (a *api) assign(response http.ResponseWriter, request *http.Request) {
	assignment := new(cluster.Assignment)
	if err := gate.DecodeJSON(request, MaxRequestBytes, assignment); err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	a.offering.Lock()
	defer a.offering.Unlock()
	cluster.Offer(a.assignments, assignment)
}

func (a *api) answer(response http.ResponseWriter, _ *http.Request) {
	if err := json.NewEncoder(response).Encode(a.status(Worker.Measure)); err != nil {
		http.Error(response, err.Error(), http.StatusInternalServerError)
	}
}

func (a *api) watch(response http.ResponseWriter, request *http.Request) {
	encoder, control := json.NewEncoder(response), http.NewResponseController(response)
	var told news
	var toldAt time.Time
	for began := time.Now(); ; {
		status := a.status(Worker.Status)
		if latest := newsOf(status); latest != told || time.Since(toldAt) >= a.heartbeat {
			if encoder.Encode(status) != nil || control.Flush() != nil {
				return
			}
			told, toldAt = latest, time.Now()
		}
		select {
		case <-request.Context().Done():
			return
		case <-time.After(min(pollPause(began), a.heartbeat)):
		}
	}
}

// news is the part of a status whose changes a supervisor must hear of unasked.
type news struct {
	ready, totals    bool
	restarts, errors uint64
}

func newsOf(status *worker.Status) (latest news) {
	if status == nil {
		return latest
	}
	latest.ready = status.Ready
	for i := range status.Tasks {
		latest.totals = latest.totals || status.Tasks[i].KeepsTotals
		latest.restarts += status.Tasks[i].Restarts
		latest.errors += status.Tasks[i].ErrorCount
	}
	return latest
}
