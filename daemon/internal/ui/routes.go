package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"rainband/daemon/internal/observe"
	"rainband/daemon/internal/observe/endpoints"
	"rainband/daemon/internal/ui/draw"
)

const (
	readTimeout = 15 * time.Second
	maxPageSize = 500
	// The bounds on the span of a chart, in seconds.
	shortestSpan, day = 5 * 60, 24 * 60 * 60
)

// page answers the page's requests. Its routes are no interface for other programs.
type page struct{ source observe.Source }

// request is one about the topology that it names.
type request struct {
	*http.Request
	name string
}

func pageRoutes(source observe.Source) http.Handler {
	const topology = "/ui/topologies/{name}"
	p, mux := page{source}, http.NewServeMux()
	for pattern, ask := range map[string]func(context.Context, request) (any, error){
		"GET /ui/overview":                     p.overview,
		"GET /ui/config":                       p.config,
		"GET " + topology:                      p.topology,
		"GET " + topology + "/config":          p.config,
		"GET " + topology + "/layout":          p.layout,
		"GET " + topology + "/charts":          p.charts,
		"GET " + topology + "/errors":          p.errors,
		"GET " + topology + "/letters":         p.letters,
		"GET " + topology + "/state":           p.state,
		"POST " + topology + "/letters/replay": onLetters(source.Replay),
		"POST " + topology + "/letters/purge":  onLetters(source.Purge),
		"POST " + topology + "/activate":       p.setActive(true),
		"POST " + topology + "/deactivate":     p.setActive(false),
		"POST " + topology + "/rebalance":      onChange(source.Rebalance),
		"POST " + topology + "/kill":           onChange(source.Kill),
	} {
		mux.HandleFunc(pattern, answering(ask))
	}
	mux.HandleFunc("GET "+topology+"/logs", p.logs)
	mux.HandleFunc("GET "+topology+"/tap", p.tap)
	return mux
}

func answering(ask func(context.Context, request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		if r.Method == http.MethodGet {
			var cancel func()
			ctx, cancel = context.WithTimeout(ctx, readTimeout)
			defer cancel()
		}
		value, err := ask(ctx, request{r, r.PathValue("name")})
		var body []byte
		if err == nil {
			body, err = json.Marshal(value)
		}
		if err != nil {
			http.Error(w, err.Error(), endpoints.StatusFor(err))
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body) // It fails only if the client has left.
	}
}

// number reads a parameter, brought within bounds.
func (r request) number(name string, least, most int) int {
	value, _ := strconv.Atoi(r.FormValue(name))
	return min(max(value, least), most)
}

func (r request) decode(into any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		_, _ = io.Copy(io.Discard, r.Body) // or the refusal of a body that is still arriving may be lost in a reset
		return fmt.Errorf("%w: %w", observe.ErrRefused, err)
	}
	return nil
}

// glance is a topology's health, in a line.
type glance struct {
	Level observe.Level `json:"level"`
	Text  string        `json:"text"`
	Rate  float64       `json:"rate"`
}

func (p page) overview(ctx context.Context, _ request) (any, error) {
	overview, err := p.source.Overview(ctx)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(8)
	glances := map[string]*glance{}
	for _, summary := range overview.Topologies {
		into := &glance{}
		glances[summary.Name] = into
		group.Go(func() error { *into = p.glanceAt(ctx, summary.Name); return nil })
	}
	return struct {
		observe.Overview
		Glances map[string]*glance `json:"glances"`
	}{overview, glances}, group.Wait()
}

func (p page) glanceAt(ctx context.Context, name string) glance {
	top, err := p.source.Topology(ctx, name)
	if err != nil {
		return glance{Level: observe.Warning, Text: err.Error()}
	}
	result := glance{Level: top.Diagnosis.Level, Text: top.Diagnosis.Findings[0].Text}
	for _, c := range top.Components {
		if c.IsSpout() {
			result.Rate += c.Rate.Emitted
		}
	}
	return result
}

func (p page) topology(ctx context.Context, r request) (any, error) {
	return p.source.Topology(ctx, r.name)
}

func (p page) layout(ctx context.Context, r request) (any, error) {
	top, err := p.source.Topology(ctx, r.name)
	if err != nil {
		return nil, err
	}
	return draw.Graph(top)
}

func (p page) charts(ctx context.Context, r request) (any, error) {
	top, err := p.source.Topology(ctx, r.name)
	if err != nil {
		return nil, err
	}
	points, err := p.source.History(ctx, r.name, time.Duration(r.number("span", shortestSpan, day))*time.Second)
	if err != nil {
		return nil, err
	}
	return draw.Charts(top, points, draw.ChartOptions{
		Component: r.FormValue("component"), Dark: r.FormValue("theme") == "dark", Zone: time.FixedZone("", r.number("zone", -day, day)),
	})
}

func (p page) config(ctx context.Context, r request) (any, error) {
	return p.source.Config(ctx, r.name)
}

func (p page) errors(ctx context.Context, r request) (any, error) {
	return p.source.Errors(ctx, r.name)
}

func (p page) letters(ctx context.Context, r request) (any, error) {
	return p.source.DeadLetters(ctx, r.name, r.FormValue("after"), r.number("limit", 1, maxPageSize))
}

func (p page) state(ctx context.Context, r request) (any, error) {
	return p.source.State(ctx, r.name, r.FormValue("bolt"), r.FormValue("key"), r.number("limit", 1, maxPageSize))
}

func (p page) setActive(active bool) func(context.Context, request) (any, error) {
	return func(ctx context.Context, r request) (any, error) { return nil, p.source.SetActive(ctx, r.name, active) }
}

// onLetters never takes an empty choice for all letters, as a source would.
func onLetters(act func(context.Context, string, []string) (int, error)) func(context.Context, request) (any, error) {
	return func(ctx context.Context, r request) (any, error) {
		var choice struct {
			All bool
			IDs []string
		}
		if err := r.decode(&choice); err != nil {
			return nil, err
		}
		if choice.All == (len(choice.IDs) > 0) {
			return nil, fmt.Errorf("%w: give either all or ids", observe.ErrRefused)
		}
		return act(ctx, r.name, choice.IDs)
	}
}

func onChange(act func(context.Context, string, observe.Change) error) func(context.Context, request) (any, error) {
	return func(ctx context.Context, r request) (any, error) {
		var asked struct {
			Wait        *uint32 // seconds
			Workers     int
			Executors   map[string]int
			SplitTotals bool `json:"split_totals"`
		}
		err := r.decode(&asked)
		change := observe.Change{Workers: asked.Workers, Executors: asked.Executors, SplitTotals: asked.SplitTotals}
		if asked.Wait != nil {
			change.Wait = new(time.Duration(*asked.Wait) * time.Second)
		}
		if err != nil {
			return nil, err
		}
		return nil, act(ctx, r.name, change)
	}
}
