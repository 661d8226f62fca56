package endpoints

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"rainband/daemon/internal/observe"
	"rainband/daemon/internal/worker/meter"
)

// object is a JSON object under Storm's field names.
type object map[string]any

// storm answers the routes of Storm's REST API. The other storm_ files have those that read.
type storm struct{ observe.Source }

func stormRoutes(source observe.Source) http.Handler {
	s, mux := storm{source}, http.NewServeMux()
	route := func(method, path string, ask func(*http.Request) (any, error)) {
		mux.HandleFunc(method+StormPath+path, func(w http.ResponseWriter, r *http.Request) {
			value, err := ask(r)
			answer(w, value, err)
		})
	}
	named := func(method, path string, ask func(*http.Request, *observe.Topology) (any, error)) {
		route(method, path, func(r *http.Request) (any, error) {
			top, err := s.find(r)
			if err != nil {
				return nil, err
			}
			return ask(r, top)
		})
	}
	operation := func(verb, rest string, do func(*http.Request, string) error) {
		named("POST ", "topology/{id}/"+verb+rest, func(r *http.Request, top *observe.Topology) (any, error) {
			return object{"topologyOperation": verb, "topologyId": top.ID, "status": "success"}, do(r, top.Name)
		})
	}
	route("GET ", "cluster/summary", s.clusterSummary)
	route("GET ", "cluster/configuration", func(r *http.Request) (any, error) { return s.Config(r.Context(), "") })
	route("GET ", "nimbus/summary", s.overview(nimbusSummary))
	route("GET ", "supervisor/summary", s.overview(supervisorSummary))
	route("GET ", "supervisor", s.supervisor)
	route("GET ", "topology/summary", s.topologySummary)
	route("GET ", "history/summary", s.overview(topologyIDs))
	route("GET ", "owner-resources", s.ownerResources)
	named("GET ", "topology/{id}", s.topology)
	named("GET ", "topology/{id}/component/{component}", s.component)
	named("GET ", "topology/{id}/lag", lag)
	named("GET ", "topology/{id}/metrics", s.streamMetrics)
	named("GET ", "topology-workers/{id}", workerPorts)
	named("GET ", "topology/{id}/logconfig", s.logConfig)
	named("POST ", "topology/{id}/logconfig", s.setLogConfig)
	operation("activate", "", func(r *http.Request, name string) error { return s.SetActive(r.Context(), name, true) })
	operation("deactivate", "", func(r *http.Request, name string) error { return s.SetActive(r.Context(), name, false) })
	operation("kill", "/{wait}", s.kill)
	operation("rebalance", "/{wait}", s.rebalance)
	operation("debug", "/{action}/{percent}", func(*http.Request, string) error {
		return observe.Refusal(observe.ErrRefused, "there is no event log; `rainband tap` shows live tuples")
	})
	route("", "", func(r *http.Request) (any, error) {
		return nil, observe.Refusal(observe.ErrNotFound, "there is no route %s %.200q", r.Method, r.URL.Path)
	})
	return mux
}

func answer(w http.ResponseWriter, value any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		status := StatusFor(err)
		w.WriteHeader(status)
		value = object{"error": strconv.Itoa(status) + " " + http.StatusText(status), "errorMessage": err.Error()}
	}
	_ = json.NewEncoder(w).Encode(value) // It fails only if the client has left.
}

// find returns the topology whose id, or else whose name, is in the path.
func (s storm) find(r *http.Request) (*observe.Topology, error) {
	overview, err := s.Overview(r.Context())
	if err != nil {
		return nil, err
	}
	name := r.PathValue("id")
	for _, summary := range overview.Topologies {
		if summary.ID == r.PathValue("id") {
			name = summary.Name
		}
	}
	return s.Topology(r.Context(), name)
}

// decode leaves into as it is if there is no body. The server limits its size.
func decode(r *http.Request, into any) error {
	if err := json.NewDecoder(r.Body).Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return observe.Refusal(observe.ErrRefused, "cannot read the body: %v", err)
	}
	return nil
}

func parseSeconds(what, text string) (time.Duration, error) {
	seconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, observe.Refusal(observe.ErrRefused, "the %s must be a whole number of seconds, not %.40q", what, text)
	}
	return time.Duration(seconds) * time.Second, nil
}

func (s storm) kill(r *http.Request, name string) error {
	wait, err := parseSeconds("wait", r.PathValue("wait"))
	if err != nil {
		return err
	}
	return s.Kill(r.Context(), name, observe.Change{Wait: &wait})
}

func (s storm) rebalance(r *http.Request, name string) error {
	var body struct {
		Options struct {
			Workers   int            `json:"numWorkers"`
			Executors map[string]int `json:"executors"`
		} `json:"rebalanceOptions"`
	}
	wait, err := parseSeconds("wait", r.PathValue("wait"))
	if err = errors.Join(err, decode(r, &body)); err != nil {
		return err
	}
	return s.Rebalance(r.Context(), name, observe.Change{Wait: &wait, Workers: body.Options.Workers, Executors: body.Options.Executors})
}

func (s storm) logConfig(r *http.Request, top *observe.Topology) (any, error) {
	levels, err := s.LogLevels(r.Context(), top.Name)
	loggers := object{}
	for _, level := range levels {
		described := object{"target_level": level.Level.String(), "reset_level": "INFO", "timeout": 0, "timeout_epoch": 0}
		if !level.Until.IsZero() {
			described["timeout"], described["timeout_epoch"] = int(time.Until(level.Until).Seconds()), level.Until.UnixMilli()
		}
		loggers[level.Logger()] = described
	}
	return object{"namedLoggerLevels": loggers}, err
}

func (s storm) setLogConfig(r *http.Request, top *observe.Topology) (any, error) {
	var body struct {
		Loggers map[string]struct {
			// Level is null to remove one.
			Level   string      `json:"target_level"`
			Timeout json.Number `json:"timeout"`
		} `json:"namedLoggerLevels"`
	}
	if err := decode(r, &body); err != nil {
		return nil, err
	}
	var levels []observe.LogLevel
	for logger, asked := range body.Loggers {
		level, err := meter.ParseLogLevel(logger, asked.Level, asked.Timeout.String())
		if err != nil {
			return nil, observe.Refusal(observe.ErrRefused, "%v", err)
		}
		levels = append(levels, level)
	}
	for _, level := range levels {
		if err := s.SetLogLevel(r.Context(), top.Name, level); err != nil {
			return nil, err
		}
	}
	return s.logConfig(r, top)
}
