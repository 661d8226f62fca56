package nimbus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/nimbus/lifecycle"
)

const (
	// lastLinesWait lets the last lines of a removed topology arrive.
	lastLinesWait = 500 * time.Millisecond
	// backlogSilence is how long a supervisor may say nothing while it owes old lines.
	backlogSilence = 10 * time.Second
)

var errNotRunning = errors.New("it is not running")

// logStream gathers one topology's logs from its supervisors, for one client.
type logStream struct {
	monitor    *monitor
	topologyID string
	query      cluster.LogQuery
	events     chan api.LogEvent
	// cursors gives the time of the newest old line of each supervisor, where following takes over.
	cursors map[string]time.Time
}

func streamLogs(m *monitor, w http.ResponseWriter, r *http.Request) {
	state, err := m.view().named(r)
	query, badQuery := cluster.ParseLogQuery(r.URL.Query())
	if err == nil && badQuery != nil {
		err = refuse(http.StatusBadRequest, "%v", badQuery)
	}
	if err == nil && query.Component != "" && state.Assignment.Version.Topology.Component(query.Component) == nil {
		err = unknownComponent(state.Assignment.Version.Topology, query.Component)
	}
	if err != nil {
		answer(w, nil, err)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(m.term, cancel)()
	s := &logStream{
		monitor: m, topologyID: state.Topology.ID, query: query,
		events: make(chan api.LogEvent, 256), cursors: map[string]time.Time{},
	}
	go func() {
		s.sendBacklog(ctx, state.Topology.Machines)
		if query.Follow {
			s.follow(ctx, state)
		}
		s.send(ctx, api.LogEvent{End: true})
	}()
	s.write(ctx, w)
}

func (s *logStream) write(ctx context.Context, w http.ResponseWriter) {
	encoder, control := json.NewEncoder(w), http.NewResponseController(w)
	for len(s.events) > 0 || control.Flush() == nil {
		select {
		case event := <-s.events:
			if encoder.Encode(event) != nil || event.End {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

func (s *logStream) send(ctx context.Context, event api.LogEvent) {
	if ctx.Err() != nil {
		return
	}
	select {
	case s.events <- event:
	case <-ctx.Done():
	}
}

func (s *logStream) sendGap(ctx context.Context, supervisor string, err error) {
	s.send(ctx, api.LogEvent{Gap: fmt.Sprintf("no logs from supervisor %s: %v", supervisor, err)})
}

// read calls each for the lines that one supervisor answers a query with.
func (s *logStream) read(ctx context.Context, supervisor string, query cluster.LogQuery, each func(*cluster.LogLine)) error {
	live := s.monitor.view().supervisors[supervisor]
	if live == nil {
		return errNotRunning
	}
	values := query.Values()
	values.Set("topology", s.topologyID)
	body, err := cluster.Fetch(ctx, s.monitor.client, live.Address, cluster.LogsPath+"?"+values.Encode())
	if err != nil {
		return err
	}
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		line := new(cluster.LogLine)
		if err := decoder.Decode(line); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		each(line)
	}
}

// source is one supervisor's old lines. head is the oldest that has not been merged.
type source struct {
	supervisor string
	lines      chan *cluster.LogLine
	head       *cluster.LogLine
}

func (s *logStream) openBacklog(ctx context.Context, supervisor string) *source {
	query, opened := s.query, &source{supervisor: supervisor, lines: make(chan *cluster.LogLine, 64)}
	if query.Follow = false; query.Tail == 0 {
		query.Tail = 1 // for the cursor
	}
	go func() {
		defer close(opened.lines)
		reading, cancel := context.WithCancel(ctx)
		defer cancel()
		silence := time.AfterFunc(backlogSilence, cancel)
		defer silence.Stop()
		err := s.read(reading, supervisor, query, func(line *cluster.LogLine) {
			silence.Stop()
			select {
			case opened.lines <- line:
			case <-reading.Done():
			}
			silence.Reset(backlogSilence)
		})
		if err != nil {
			s.sendGap(ctx, supervisor, err)
		}
	}()
	return opened
}

// sendBacklog merges the supervisors' old lines by time, and sends the last of them.
func (s *logStream) sendBacklog(ctx context.Context, supervisors []string) {
	var sources []*source
	for _, supervisor := range supervisors {
		sources = append(sources, s.openBacklog(ctx, supervisor))
	}
	for _, opened := range sources {
		opened.head = <-opened.lines
	}
	var tail []*cluster.LogLine
	for {
		if sources = slices.DeleteFunc(sources, func(s *source) bool { return s.head == nil }); len(sources) == 0 {
			break
		}
		oldest := slices.MinFunc(sources, func(a, b *source) int { return a.head.Time.Compare(b.head.Time) })
		if s.query.Tail < 0 {
			s.send(ctx, api.LogEvent{Line: oldest.head})
		} else if tail = append(tail, oldest.head); len(tail) > s.query.Tail {
			tail = tail[1:]
		}
		s.cursors[oldest.supervisor], oldest.head = oldest.head.Time, <-oldest.lines
	}
	for _, line := range tail {
		s.send(ctx, api.LogEvent{Line: line})
	}
}

// follow sends new lines, from machines that get work later too, until the topology is removed.
func (s *logStream) follow(ctx context.Context, state lifecycle.State) {
	ctx, cancel := context.WithCancel(ctx)
	var followers sync.WaitGroup
	defer followers.Wait()
	defer cancel()
	name, followed := state.Name(), map[string]bool{}
	for ctx.Err() == nil {
		view := s.monitor.view()
		if state = view.states[name]; state.Topology.ID != s.topologyID {
			sleep(ctx, lastLinesWait)
			return
		}
		for _, supervisor := range state.Topology.Machines {
			if !followed[supervisor] {
				followed[supervisor] = true
				followers.Go(func() { s.followOne(ctx, supervisor) })
			}
		}
		select {
		case <-view.stale:
		case <-ctx.Done():
		}
	}
}

// followOne carries on where it left off whenever a supervisor comes back.
func (s *logStream) followOne(ctx context.Context, supervisor string) {
	query := s.query
	if query.Tail = -1; s.cursors[supervisor].After(query.Since) {
		query.Since = s.cursors[supervisor]
	}
	for reported := false; ; {
		err := s.read(ctx, supervisor, query, func(line *cluster.LogLine) {
			s.send(ctx, api.LogEvent{Line: line})
			if reported = false; line.Time.After(query.Since) {
				query.Since = line.Time
			}
		})
		if err != nil && !reported && !errors.Is(err, errNotRunning) {
			reported = true
			s.sendGap(ctx, supervisor, err)
		}
		if !sleep(ctx, time.Second) {
			return
		}
	}
}
