package endpoints

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"rainband/daemon/internal/observe"
	"rainband/daemon/internal/worker/meter"
)

// metricsHandler asks for every figure at each scrape, so that nothing is kept for Prometheus in between.
func metricsHandler(collect func(context.Context, scrape)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		registry := prometheus.NewRegistry()
		registry.MustRegister(
			collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
			unchecked(func(out chan<- prometheus.Metric) { collect(r.Context(), scrape{out: out, descs: &sync.Map{}}) }),
		)
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}).ServeHTTP(w, r)
	}
}

// unchecked is a collector that declares nothing beforehand.
type unchecked func(chan<- prometheus.Metric)

func (unchecked) Describe(chan<- *prometheus.Desc)       {}
func (u unchecked) Collect(out chan<- prometheus.Metric) { u(out) }

// scrape writes series that have some labels in common.
type scrape struct {
	out            chan<- prometheus.Metric
	descs          *sync.Map // by name
	labels, values []string
}

func (s scrape) with(label, value string) scrape {
	s.labels, s.values = append(slices.Clip(s.labels), label), append(slices.Clip(s.values), strings.ToValidUTF8(value, "\uFFFD"))
	return s
}

func (s scrape) desc(name, help string) *prometheus.Desc {
	known, _ := s.descs.Load(name)
	desc, found := known.(*prometheus.Desc)
	if !found {
		desc = prometheus.NewDesc("rainband_"+name, help, s.labels, nil)
		s.descs.Store(name, desc)
	}
	return desc
}

func (s scrape) gauge(name, help string, value float64) {
	s.out <- prometheus.MustNewConstMetric(s.desc(name, help), prometheus.GaugeValue, value, s.values...)
}

func (s scrape) flag(name, help string, set bool) {
	s.gauge(name, help, map[bool]float64{true: 1}[set])
}

func (s scrape) counter(name, help string, value float64) {
	s.out <- prometheus.MustNewConstMetric(s.desc(name+"_total", help), prometheus.CounterValue, value, s.values...)
}

// scrapedBounds is some of [meter.Bounds], since each costs Prometheus a series for every task.
var scrapedBounds = []float64{
	1e-6, 2e-6, 5e-6, 1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 3e-4, 5e-4, 7.5e-4, 0.001, 0.0015, 0.002, 0.003, 0.005, 0.0075,
	0.01, 0.015, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 5, 7.5, 10, 15, 30, 60, 300,
}

func (s scrape) histogram(name, help string, h *meter.Histogram) {
	buckets, below := make(map[float64]uint64, len(scrapedBounds)), uint64(0)
	for i, bound := range meter.Bounds {
		if below += h.Buckets[i]; slices.Contains(scrapedBounds, bound) {
			buckets[bound] = below
		}
	}
	s.out <- prometheus.MustNewConstHistogram(s.desc(name+"_seconds", help), h.Count(), h.Sum, buckets, s.values...)
}

func (s scrape) cluster(ctx context.Context, source observe.Source) {
	overview, err := source.Overview(ctx)
	if s.flag("up", "Whether a leading Nimbus, or the run, answered.", err == nil); err != nil {
		return
	}
	if !overview.Local {
		slots, used := countSlots(overview.Supervisors)
		s.gauge("nimbuses", "Live Nimbuses.", float64(len(overview.Nimbuses)))
		s.gauge("supervisors", "Live supervisors.", float64(len(overview.Supervisors)))
		s.gauge("slots", "Slots for workers.", float64(slots))
		s.gauge("slots_used", "Slots that have a worker.", float64(used))
	}
	var asking sync.WaitGroup
	for _, summary := range overview.Topologies {
		asking.Go(func() {
			if top, err := source.Topology(ctx, summary.Name); err == nil { // otherwise it has just been killed
				s.with("topology", summary.Name).topology(top)
			}
		})
	}
	asking.Wait()
}

func (s scrape) topology(top *observe.Topology) {
	s.with("status", top.Status).gauge("topology_status", "1, labelled with the topology's status.", 1)
	s.flag("topology_healthy", "0 if `rainband status` finds trouble.", top.Diagnosis.Level != observe.Trouble)
	for i := range top.Components {
		c := &top.Components[i]
		component := s.with("component", c.ID)
		component.flag("bottleneck", "Whether the component sets its topology's pace.", top.Diagnosis.Bottleneck == c.ID)
		for j := range c.Tasks {
			task := &c.Tasks[j]
			series := component.with("task", strconv.Itoa(task.ID))
			if series.flag("task_up", "Whether the task is running, and its worker answered.", task.Running > 0); !task.Started.IsZero() {
				series.counts(&task.Total)
				series.levels(&task.Figures)
				series.latencies(c, &task.Total)
			}
		}
	}
}

func (s scrape) counts(total *meter.Counts) {
	for stream, count := range total.Streams {
		s.with("stream", stream).counter("emitted", "Tuples emitted.", float64(count))
	}
	for edge, count := range total.Edges {
		bolt, stream := edge.Ends()
		s.with("stream", stream).with("to", bolt).counter("transferred", "Copies of tuples sent to a bolt, replays included.", float64(count))
	}
	s.counter("acked", "Records of a spout, or inputs of a bolt, that succeeded.", float64(total.Acked))
	s.counter("failed", "Records of a spout, or inputs of a bolt, that failed.", float64(total.Failed))
	s.counter("replayed", "Records sent again.", float64(total.Replayed))
	s.counter("dead_lettered", "Records given up on.", float64(total.DeadLettered))
	s.counter("late", "Tuples that came after their window had fired.", float64(total.Late))
	s.counter("restarts", "Restarts of the task's component.", float64(total.Restarts))
	s.counter("errors", "Errors reported.", float64(total.Errors))
	s.counter("busy_seconds", "Time in the component's code, divided by its concurrency.", total.Busy)
	s.counter("blocked_seconds", "Time spent waiting for receivers to make room.", total.Blocked)
	s.counter("child_cpu_seconds", "CPU time of the task's child processes.", total.CPU)
}

func (s scrape) levels(task *observe.Figures) {
	s.gauge("queued_tuples", "Tuples waiting for a bolt.", float64(task.Queued))
	s.gauge("pending_tuples", "Unsettled records of a spout, or tuples that a bolt has in hand.", float64(task.Pending))
	s.gauge("oldest_tuple_age_seconds", "How long a bolt has had its oldest unsettled tuple.", task.Oldest)
	s.gauge("child_memory_bytes", "Resident memory of the task's child processes.", float64(task.Memory))
	s.gauge("state_bytes", "Size of the task's state and open windows.", float64(task.StateBytes))
	if task.Lag != nil {
		s.gauge("source_lag_"+task.LagUnit, "How far a spout is behind its source.", *task.Lag)
	}
	if task.CheckpointAge != nil {
		s.gauge("checkpoint_age_seconds", "Time since the task's last save was committed.", *task.CheckpointAge)
	}
	for name, value := range task.Metrics {
		s.with("name", name).gauge("component_metric", "A counter or gauge of the component's own.", value)
	}
}

func (s scrape) latencies(c *observe.Component, total *meter.Counts) {
	if c.IsSpout() {
		s.histogram("complete_latency", "Time from a spout's emit until all that came of it had settled.", &total.Complete)
		return
	}
	s.histogram("execute_latency", "Time in a bolt's code for each tuple.", &total.Execute)
	s.histogram("process_latency", "Time from giving a bolt a batch until it had settled all of it.", &total.Process)
}
