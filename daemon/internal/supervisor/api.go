package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/auth"
	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/gate"
	"rainband/daemon/internal/supervisor/logs"
	"rainband/daemon/internal/supervisor/workerproc"
)

// statusTimeout is how long a report waits for a worker. Nimbus waits a little longer for the report.
const statusTimeout = 4 * time.Second

func (s *supervisor) serve(ctx context.Context, listener net.Listener) error {
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+cluster.ReportsPath, s.serveReports)
	routes.HandleFunc("GET "+cluster.LogsPath, s.serveLogs)
	routes.HandleFunc("GET "+cluster.TapPath, s.serveTap)
	routes.Handle("POST "+cluster.LogLevelPath, cluster.ServeLogLevel(s.LogLevels))
	s.routeStore(routes)
	server := gate.NewMemberServer(auth.Versioned(routes), s.Log)
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// subject is a report that still lacks its status, and the process to ask for it, if there is one.
type subject struct {
	report  cluster.Report
	process *workerproc.Process
}

func (s *supervisor) subjects(topologyID string) (found []subject) {
	for id, t := range s.tenants {
		if t.assignment.TopologyID != topologyID {
			continue
		}
		report := cluster.Report{Worker: id, DataDir: s.dataDir(t)}
		if t.process != nil {
			report.PID, report.Started = t.process.PID, t.process.Started
		}
		found = append(found, subject{report, t.process})
	}
	slices.SortFunc(found, func(a, b subject) int { return cmp.Compare(a.report.Worker, b.report.Worker) })
	return found
}

func (s *supervisor) serveReports(response http.ResponseWriter, request *http.Request) {
	answer := make(chan []subject, 1)
	if !s.post(func() { answer <- s.subjects(request.URL.Query().Get("topology")) }) {
		http.Error(response, "the supervisor is stopping", http.StatusServiceUnavailable)
		return
	}
	subjects := <-answer
	ctx, cancel := context.WithTimeout(request.Context(), statusTimeout)
	defer cancel()
	reports := make([]cluster.Report, len(subjects))
	var asking sync.WaitGroup
	for i := range subjects {
		if reports[i] = subjects[i].report; subjects[i].process != nil {
			asking.Go(func() { reports[i].Status = subjects[i].process.Status(ctx) })
		}
	}
	asking.Wait()
	if err := json.NewEncoder(response).Encode(reports); err != nil {
		s.Log.Debug("cannot send reports", "error", err)
	}
}

func (s *supervisor) serveLogs(response http.ResponseWriter, request *http.Request) {
	topologyID := request.URL.Query().Get("topology")
	query, err := cluster.ParseLogQuery(request.URL.Query())
	if !isName(topologyID) {
		err = errors.New("topology must be a topology's id")
	}
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	encoder, control := json.NewEncoder(response), http.NewResponseController(response)
	send := func(lines []cluster.LogLine) error {
		for i := range lines {
			if err := encoder.Encode(&lines[i]); err != nil {
				return err
			}
		}
		return control.Flush()
	}
	if send(nil) == nil {
		_ = logs.Read(request.Context(), s.folders.logsOf(topologyID), query, send) // it fails only when the client leaves
	}
}

// processOf returns a worker's process. It may be called from any goroutine but the loop.
func (s *supervisor) processOf(worker string) (*workerproc.Process, error) {
	found := make(chan *workerproc.Process, 1)
	if !s.post(func() {
		if t := s.tenants[worker]; t != nil {
			found <- t.process
		}
		close(found)
	}) {
		return nil, errors.New("the supervisor is stopping")
	}
	if process := <-found; process != nil {
		return process, nil
	}
	return nil, errors.New("the worker is not running")
}
