package observe

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/daemon/internal/worker/meter"
)

// LagGauge is the name of the gauge by which a spout says how many records it is behind.
const LagGauge = "lag"

// Describe works out a topology's figures and diagnosis from one round of its workers' reports.
func Describe(status *api.Status) *Topology {
	top := status.Definition
	described := &Topology{
		Summary: status.Summary, Time: time.Now(), Guarantee: string(top.Guarantee), Ended: status.Ended,
		Edges: []Edge{}, Workers: slices.Clone(status.Workers),
	}
	tasks := map[int]Task{}
	for i, w := range status.Workers {
		described.Workers[i].Report = nil
		for _, id := range w.Tasks {
			tasks[id] = Task{ID: id, Host: w.Host, Port: w.Port}
		}
		for _, report := range cmp.Or(w.Report, &worker.Status{}).Tasks {
			if report.Reading != nil {
				tasks[report.Task] = Task{report.Task, w.Host, w.Port, report.Reading.Started, figuresOf(&report)}
			}
		}
	}
	for _, spec := range top.Components {
		c := Component{
			ID: spec.ID, Role: string(spec.Role), Command: commandOf(spec), Executors: spec.Parallelism,
			Stateful: spec.State != nil, Outputs: spec.Outputs,
		}
		for _, id := range spec.TaskIDs() {
			task := tasks[id]
			task.ID = id
			c.Tasks = append(c.Tasks, task)
		}
		c.Figures = sum(c.Tasks)
		described.Components = append(described.Components, c)
		for _, edge := range top.Subscribers(spec.ID) {
			described.Edges = append(described.Edges, c.edge(Edge{
				From: edge.From, To: edge.To, Stream: edge.Stream, Grouping: string(edge.Grouping), Fields: edge.Fields,
			}))
		}
	}
	described.Diagnosis = diagnose(described, status)
	return described
}

// Component returns the component with an id, or nil.
func (t *Topology) Component(id string) *Component {
	if at := slices.IndexFunc(t.Components, func(c Component) bool { return c.ID == id }); at >= 0 {
		return &t.Components[at]
	}
	return nil
}

// IsSpout tells a spout from a bolt.
func (c *Component) IsSpout() bool { return c.Role == string(topology.Spout) }

// Latency is Complete for a spout, and Execute for a bolt.
func (c *Component) Latency() Latency {
	if c.IsSpout() {
		return c.Complete
	}
	return c.Execute
}

// edge fills in the figures of an edge that leaves the component.
func (c *Component) edge(edge Edge) Edge {
	key := meter.EdgeTo(edge.To, edge.Stream)
	edge.Transferred, edge.Rate = c.Total.Edges[key], 0
	for i := range c.Tasks {
		edge.Rate += perSecond(float64(c.Tasks[i].recent.Edges[key]), &c.Tasks[i].recent)
	}
	return edge
}

func commandOf(spec *topology.Component) string {
	if spec.Pipe != nil {
		return spec.Pipe.Command
	}
	return cmp.Or(spec.Use, strings.Join(spec.Run, " "))
}

func perSecond(amount float64, counts *meter.Counts) float64 {
	if counts.Elapsed == 0 {
		return 0
	}
	return amount / counts.Elapsed
}

func latencyOf(h *meter.Histogram) Latency {
	return Latency{h.Mean(), h.Quantile(0.5), h.Quantile(0.99)}
}

func figuresOf(task *worker.TaskStatus) Figures {
	reading := task.Reading
	recent := &reading.Recent
	rate := func(count uint64) float64 { return perSecond(float64(count), recent) }
	figures := Figures{
		Total: reading.Total, recent: *recent,
		Rate: Rates{rate(recent.Emitted), rate(recent.Acked + recent.Failed), rate(recent.Acked), rate(recent.Failed), rate(recent.DeadLettered)},
		Busy: min(perSecond(recent.Busy, recent), 1), Blocked: min(perSecond(recent.Blocked, recent), 1),
		Execute: latencyOf(&recent.Execute), Complete: latencyOf(&recent.Complete),
		Queued: task.Queued, Pending: task.Pending, Oldest: reading.Oldest, CPU: reading.Cores, Memory: reading.Memory,
		CheckpointAge: reading.CheckpointAge, StateBytes: task.StateBytes, Metrics: task.Metrics,
	}
	if task.Running {
		figures.Running = 1
	}
	if lag, reported := task.Metrics[LagGauge]; reported {
		figures.Lag, figures.LagUnit = &lag, "records"
	} else if task.Total > 0 {
		figures.Lag, figures.LagUnit = new(float64(max(task.Total-task.Read, 0))), "bytes"
	}
	if last := len(task.Errors) - 1; last >= 0 {
		figures.LastError, figures.LastErrorTime = task.Errors[last].Message, task.Errors[last].Time
	}
	return figures
}

func sum(tasks []Task) (all Figures) {
	for i := range tasks {
		all.add(&tasks[i].Figures)
	}
	all.Busy, all.Blocked = perSecond(all.recent.Busy, &all.recent), perSecond(all.recent.Blocked, &all.recent)
	all.Execute, all.Complete = latencyOf(&all.recent.Execute), latencyOf(&all.recent.Complete)
	return all
}

func (f *Figures) add(task *Figures) {
	f.Total, f.recent = f.Total.Plus(&task.Total), f.recent.Plus(&task.recent)
	f.Running += task.Running
	f.Rate.Emitted += task.Rate.Emitted
	f.Rate.Executed += task.Rate.Executed
	f.Rate.Acked += task.Rate.Acked
	f.Rate.Failed += task.Rate.Failed
	f.Rate.DeadLettered += task.Rate.DeadLettered
	f.Queued += task.Queued
	f.Pending += task.Pending
	f.CPU += task.CPU
	f.Memory += task.Memory
	f.StateBytes += task.StateBytes
	f.Oldest = max(f.Oldest, task.Oldest)
	if task.Lag != nil {
		f.Lag, f.LagUnit = new(*cmp.Or(f.Lag, new(0.0))+*task.Lag), task.LagUnit
	}
	if task.CheckpointAge != nil && (f.CheckpointAge == nil || *task.CheckpointAge > *f.CheckpointAge) {
		f.CheckpointAge = task.CheckpointAge
	}
	if task.LastErrorTime.After(f.LastErrorTime) {
		f.LastError, f.LastErrorTime = task.LastError, task.LastErrorTime
	}
	for name, value := range task.Metrics {
		if f.Metrics == nil {
			f.Metrics = map[string]float64{}
		}
		f.Metrics[name] += value
	}
}
