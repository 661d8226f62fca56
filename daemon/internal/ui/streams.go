package ui

import (
	"net/http"
	"strings"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/observe"
	"rainband/daemon/internal/worker/meter"
)

// How far back the log is read: to show its end, and to search it.
const (
	linesShown    = 500
	linesSearched = 100_000
)

// event is one line of a stream. An error is its last.
type event[T any] struct {
	Item  *T     `json:"item,omitempty"`
	Error string `json:"error,omitempty"`
}

func stream[T any](w http.ResponseWriter, produce func(show func(T) error) error) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	cluster.Stream(w, func(send func(event[T]) error) error {
		if err := produce(func(item T) error { return send(event[T]{Item: &item}) }); err != nil {
			return send(event[T]{Error: err.Error()})
		}
		return nil
	})
}

func (p page) tap(w http.ResponseWriter, r *http.Request) {
	stream(w, func(show func(observe.Tapped) error) error {
		return p.source.Tap(r.Context(), r.PathValue("name"), meter.ParseTapQuery(r.URL.Query()), show)
	})
}

// logs follows the lines that hold the text of `search`, in any case, and are at least of `level`.
func (p page) logs(w http.ResponseWriter, r *http.Request) {
	search, level := strings.ToLower(r.FormValue("search")), r.FormValue("level")
	query := cluster.LogQuery{Tail: linesShown, Follow: true, Component: r.FormValue("component")}
	if search != "" || level != "" {
		query.Tail = linesSearched
	}
	stream(w, func(show func(cluster.LogLine) error) error {
		return p.source.Logs(r.Context(), r.PathValue("name"), query, func(line cluster.LogLine) error {
			grave := level == "" || line.Level == level || line.Level == "ERROR"
			if grave && strings.Contains(strings.ToLower(line.Message), search) {
				return show(line)
			}
			return nil
		})
	})
}
