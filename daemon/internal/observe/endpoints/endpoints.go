// Package endpoints serves an [observe.Source] to programs: Storm's REST API, Prometheus and health checks.
// It does no authentication, which is the duty of whoever mounts it.
package endpoints

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"time"

	"rainband/daemon/internal/observe"
)

// What [Handler] serves.
const (
	StormPath      = "/api/v1/"
	MetricsPath    = "/metrics"
	LivePath       = "/healthz"
	ReadyPath      = "/readyz"
	GoroutinesPath = "/debug/goroutines"
)

// answerTimeout bounds every request, and is below Prometheus's default scrape timeout.
const answerTimeout = 9 * time.Second

// Handler serves those paths for a cluster or a run.
func Handler(source observe.Source) http.Handler {
	mux := processRoutes(
		func(ctx context.Context, s scrape) { s.cluster(ctx, source) },
		func(ctx context.Context) error { return ready(ctx, source) },
	)
	mux.Handle(StormPath, stormRoutes(source))
	mux.HandleFunc("GET "+LivePath+"/{name}", func(w http.ResponseWriter, r *http.Request) {
		verdict(w, healthy(r.Context(), source, r.PathValue("name")))
	})
	return bounded(mux)
}

// processRoutes is what every daemon serves.
func processRoutes(collect func(context.Context, scrape), ready func(context.Context) error) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET "+MetricsPath, metricsHandler(collect))
	mux.HandleFunc("GET "+LivePath, func(w http.ResponseWriter, _ *http.Request) { say(w, http.StatusOK, "ok") })
	mux.HandleFunc("GET "+ReadyPath, func(w http.ResponseWriter, r *http.Request) { verdict(w, ready(r.Context())) })
	mux.HandleFunc("GET "+GoroutinesPath, func(w http.ResponseWriter, _ *http.Request) { say(w, http.StatusOK, stacks()) })
	return mux
}

// stacks spares every process the start-up cost of runtime/pprof.
func stacks() string {
	for size := 1 << 16; ; size *= 2 {
		text := make([]byte, size)
		if used := runtime.Stack(text, true); used < size {
			return string(text[:used])
		}
	}
}

func bounded(mux http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
		defer cancel()
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r.WithContext(ctx))
	})
}

func say(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = fmt.Fprintln(w, text) // It fails only if the client has left.
}

func verdict(w http.ResponseWriter, err error) {
	if err == nil {
		say(w, http.StatusOK, "ok")
	} else {
		say(w, StatusFor(err), err.Error())
	}
}

// StatusFor returns the HTTP status for an error of a source.
func StatusFor(err error) int {
	switch {
	case errors.Is(err, observe.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, observe.ErrRefused):
		return http.StatusBadRequest
	}
	return http.StatusServiceUnavailable
}

// ready says why a cluster cannot take a topology, or why a run has not begun.
func ready(ctx context.Context, source observe.Source) error {
	switch overview, err := source.Overview(ctx); {
	case err != nil:
		return err
	case overview.Local && overview.Topologies[0].Status == "STARTING":
		return errors.New("its tasks are starting")
	case !overview.Local && len(overview.Supervisors) == 0:
		return errors.New("no supervisor is running")
	}
	return nil
}

func healthy(ctx context.Context, source observe.Source, name string) error {
	top, err := source.Topology(ctx, name)
	if err == nil && top.Diagnosis.Level == observe.Trouble {
		err = errors.New(top.Diagnosis.Findings[0].Text)
	}
	return err
}
