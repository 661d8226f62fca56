package observe

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/daemon/internal/worker/meter"
	"rainband/multilang/component"
)

// scene is a spout and two tasks of a bolt, which have kept up with 100 tuples a second for ten seconds.
type scene struct {
	api.Status
	spout, hot, cool *worker.TaskStatus
	bolt             *topology.Component
}

func newScene() *scene {
	s := &scene{bolt: &topology.Component{
		ID: "count", Role: topology.Bolt, Run: []string{"count"}, FirstTask: 1, Tasks: 2, Parallelism: 2,
		Inputs: []component.Edge{{From: "words", To: "count", Stream: "default", Grouping: component.Fields}},
	}}
	report := &worker.Status{}
	for id := 1; id <= 3; id++ {
		counts := meter.Counts{Elapsed: 10, Busy: 1, Emitted: 1000, Acked: 500, Edges: map[meter.Edge]uint64{"count/default": 1000}}
		counts.Execute.Observe(2*time.Millisecond, 500)
		reading := &meter.Reading{Total: counts, Recent: counts, Started: time.Unix(1, 0)}
		report.Tasks = append(report.Tasks, worker.TaskStatus{Task: id, Running: true, Reading: reading})
	}
	s.hot, s.cool, s.spout = &report.Tasks[0], &report.Tasks[1], &report.Tasks[2]
	s.Name, s.Summary.Status = "job", "ACTIVE"
	s.Workers = []api.Worker{{Worker: cluster.Worker{Host: "h", Port: 1, Tasks: []int{1, 2, 3}}, State: "ready", Report: report}}
	s.Definition = &topology.Topology{Config: config.Values{}, Components: []*topology.Component{
		s.bolt, {ID: "words", Role: topology.Spout, FirstTask: 3, Tasks: 1, Parallelism: 1},
	}}
	return s
}

func (s *scene) saturate(cores float64) {
	for _, task := range []*worker.TaskStatus{s.hot, s.cool} {
		task.Reading.Recent.Busy, task.Reading.Cores = 10, cores
	}
}

func TestDiagnoses(t *testing.T) {
	traceback := []worker.TaskError{{Time: time.Now(), Message: "Traceback (most recent call last):\n  File x\nKeyError: 1\n"}}
	for _, c := range []struct {
		level            Level
		bottleneck, says string
		stage            func(*scene)
	}{
		{Healthy, "", "keeps up with its input of 100 tuples a second. The busiest bolt is count, at 10%", func(*scene) {}},
		{Healthy, "", "It is idle", func(s *scene) { s.spout.Reading.Recent.Emitted = 0 }},
		{Healthy, "", "`rainband activate job`", func(s *scene) { s.Summary.Status = "INACTIVE" }},
		{Warning, "count", "`parallelism` from 2 if there are cores", func(s *scene) { s.saturate(1) }},
		{Warning, "count", "or its `concurrency` from 1", func(s *scene) { s.saturate(0.01) }},
		{Warning, "count", "its `tasks` from 2", func(s *scene) { s.saturate(1); s.bolt.Parallelism = 1 }},
		{Warning, "count", "Task 1 gets 90% of its tuples", func(s *scene) { s.hot.Reading.Recent.Busy, s.hot.Reading.Recent.Acked = 10, 4500 }},
		{Warning, "count", "more tasks will not help", func(s *scene) { s.saturate(1); s.bolt.Inputs[0].Grouping = component.Global }},
		{Warning, "words", "the bolts could take more", func(s *scene) { s.spout.Reading.Recent.Busy, s.spout.Reading.Cores = 10, 1 }},
		{Healthy, "", "keeps up", func(s *scene) { s.spout.Reading.Recent.Busy = 10 }}, // it waits for its source
		{Warning, "", "Raise topology.max.spout.pending", func(s *scene) {
			s.spout.Pending, s.Definition.Config["topology.max.spout.pending"] = 5, 5
		}},
		{Warning, "", "waits for its receivers 90%", func(s *scene) { s.spout.Reading.Recent.Blocked = 9 }},
		{Trouble, "", "count (task 2) is stuck: it holds 1 tuple and has acked none in the last 10s. Its oldest tuple is 42s old", func(s *scene) {
			s.cool.Pending, s.cool.Reading.Oldest, s.cool.Reading.Recent.Acked = 1, 42, 0
		}},
		{Healthy, "", "keeps up", func(s *scene) { // it holds tuples only because its receiver is full
			s.cool.Reading.Oldest, s.cool.Reading.Recent.Acked, s.cool.Reading.Recent.Blocked = 42, 0, 9
		}},
		{Warning, "", "failed 3 of its last 1,003 tuples: KeyError: 1", func(s *scene) { s.hot.Reading.Recent.Failed, s.hot.Errors = 3, traceback }},
		{Trouble, "", "down in 1 of 2 tasks: KeyError: 1", func(s *scene) { s.hot.Running, s.hot.Reading.Total.Errors, s.hot.Errors = false, 1, traceback }},
		{Trouble, "", "h:1 does not answer", func(s *scene) { s.Workers[0].State, s.Workers[0].Report = "unreachable", nil }},
		{Trouble, "", "No checkpoint has committed for 2m0s", func(s *scene) {
			s.Definition.Guarantee, s.hot.Reading.CheckpointAge = topology.ExactlyOnce, new(120.0)
		}},
	} {
		s := newScene()
		c.stage(s)
		got := Describe(&s.Status).Diagnosis
		if first := got.Findings[0]; got.Level != c.level || got.Bottleneck != c.bottleneck || !strings.Contains(first.Text+" "+first.Advice, c.says) {
			t.Errorf("want %s and %q, got %+v", c.level, c.says, got)
		}
	}
}

func TestADayOfHistoryIsBoundedAndGivesWindows(t *testing.T) {
	s, past, began := newScene(), newHistory(), time.Now()
	var top *Topology
	for second := 0; second <= 25*60*60; second += 10 {
		s.spout.Reading.Total = meter.Counts{Elapsed: float64(second), Acked: uint64(second)}
		top = Describe(&s.Status)
		top.Time = began.Add(time.Duration(second) * time.Second)
		past.add(top)
	}
	for _, span := range []time.Duration{10 * time.Minute, 3 * time.Hour, 24 * time.Hour} {
		if acked := float64(past.window(top, span).Component("words").Total.Acked); acked < span.Seconds()*0.95 || acked > span.Seconds()*1.05 {
			t.Errorf("one a second for %s gives %v", span, acked)
		}
		points := past.since(top.Time, span)
		if covered := top.Time.Sub(points[0].Time); len(points) > 400 || covered > span || covered < span*9/10 {
			t.Errorf("%d points cover %s of %s", len(points), covered, span)
		}
	}
	s.spout.Reading.Total, s.spout.Reading.Started = meter.Counts{Elapsed: 5, Acked: 5}, time.Unix(2, 0)
	restarted := Describe(&s.Status)
	restarted.Time = top.Time
	if acked := past.window(restarted, 10*time.Minute).Component("words").Total.Acked; acked != 5 {
		t.Errorf("after a restart the window has %d", acked)
	}
}

func TestAJournalKeepsItsNewestLines(t *testing.T) {
	var journal Journal
	log := slog.New(journal.Tee(slog.NewTextHandler(&strings.Builder{}, nil)))
	for range 300 {
		log.With("component", "a").Info(strings.Repeat("x", 60<<10))
	}
	log.With("component", "b", "task", 2).Warn("last", "why", "none")
	log.Debug("hidden")
	var lines []cluster.LogLine
	err := journal.read(t.Context(), cluster.LogQuery{Tail: -1}, func(line cluster.LogLine) error { lines = append(lines, line); return nil })
	if last := lines[len(lines)-1]; err != nil || len(lines) > 200 || last.Message != "last why=none" || last.Task != 2 {
		t.Errorf("%d lines, ending with %.100v: %v", len(lines), last, err)
	}
}

func TestSeconds(t *testing.T) {
	for seconds, want := range map[float64]string{0: "0s", 0.050349: "50.3ms", 4.2e-7: "420ns", 1.23456: "1.23s", 3725.4: "1h2m5s"} {
		if got := Seconds(seconds); got != want {
			t.Errorf("%v: got %s, want %s", seconds, got, want)
		}
	}
}
