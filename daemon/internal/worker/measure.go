package worker

import (
	"context"
	"sync"
	"time"

	"rainband/daemon/internal/worker/meter"
)

const (
	// Recent figures run from the oldest of keptMarks readings, which are markInterval apart.
	markInterval = 2 * time.Second
	keptMarks    = 5
	// scanInterval is the least time between two scans of the machine's processes.
	scanInterval = 2 * time.Second
)

// instruments is what lets others look into a worker.
type instruments struct {
	taps    meter.Taps
	levels  meter.Levels
	started time.Time

	marksMu sync.Mutex
	marks   []map[int]*meter.Counts // oldest first
	marked  time.Time

	scanMu  sync.Mutex
	scanned time.Time
	used    map[int]childUse
}

type childUse struct {
	meter.Usage
	cores float64
}

// Tap shows a sample of the tuples that this worker's tasks emit, until ctx ends or show fails.
func (w *Worker) Tap(ctx context.Context, query meter.TapQuery, show func(meter.Tapped) error) error {
	return w.taps.Watch(ctx, w.top, query, show)
}

// SetLogLevels replaces the levels that differ from the log's own.
func (w *Worker) SetLogLevels(levels []meter.LogLevel) { w.levels.Set(levels) }

// Measure is Status with a reading for each task, which costs more.
func (w *Worker) Measure() Status {
	status, used, f := w.Status(), w.scanChildren(), w.flow.Load()
	w.marksMu.Lock()
	defer w.marksMu.Unlock()
	for i := range status.Tasks {
		task := &status.Tasks[i]
		t, use := f.tasks[task.Task], used[task.Task]
		reading := &meter.Reading{Total: *t.counts(), Started: w.started, Oldest: t.oldestInHand().Seconds(), Cores: use.cores, Memory: use.Memory}
		if reading.Recent = reading.Total; len(w.marks) == keptMarks {
			reading.Recent = reading.Total.Since(w.marks[0][t.id])
		}
		if reading.Total.CPU = use.CPU; !task.Checkpointed.IsZero() {
			reading.CheckpointAge = new(time.Since(task.Checkpointed).Seconds())
		}
		task.Reading = reading
	}
	return status
}

func (t *task) oldestInHand() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if bolt, alive := t.life.(*boltLife); alive {
		return bolt.oldest()
	}
	return 0
}

// mark keeps a reading of every task, if one is due.
func (f *flow) mark() {
	f.marksMu.Lock()
	defer f.marksMu.Unlock()
	if time.Since(f.marked) < markInterval {
		return
	}
	counts := make(map[int]*meter.Counts, len(f.tasks))
	for id, t := range f.tasks {
		counts[id] = t.counts()
	}
	f.marks, f.marked = append(f.marks[max(len(f.marks)+1-keptMarks, 0):], counts), time.Now()
}

func (t *task) counts() *meter.Counts {
	busy, blocked := t.blocked.Read()
	counts := &meter.Counts{
		Acked: t.acked.Load(), Failed: t.failed.Load(), Replayed: t.replayed.Load(),
		DeadLettered: t.deadLettered.Load(), Late: t.late.Load(), Restarts: t.restarts.Load(),
		Elapsed: time.Since(t.flow.started).Seconds(), Busy: busy.Seconds(), Blocked: blocked.Seconds(),
		Streams: map[string]uint64{}, Edges: map[meter.Edge]uint64{},
	}
	for stream, counter := range t.streams {
		counts.Streams[stream] = counter.Load()
		counts.Emitted += counts.Streams[stream]
	}
	for edge, counter := range t.edges {
		sent := counter.Load()
		counts.Edges[meter.EdgeTo(edge.bolt, edge.stream)] = sent
		counts.Transferred += sent
	}
	t.recordMu.Lock()
	counts.Errors = t.errorCount
	t.recordMu.Unlock()
	t.histogramsMu.Lock()
	defer t.histogramsMu.Unlock()
	counts.Execute, counts.Process, counts.Complete = t.execute, t.process, t.complete
	return counts
}

// scanChildren returns what each task's children use. Their cores are a mean since the scan before.
func (w *Worker) scanChildren() map[int]childUse {
	w.scanMu.Lock()
	defer w.scanMu.Unlock()
	since := w.scanned
	if since.IsZero() {
		since = w.started
	} else if time.Since(since) < min(scanInterval, time.Since(w.started)/4) {
		return w.used
	}
	groups, err := meter.Scan()
	if err != nil {
		w.options.Log.Debug("cannot read what children use", "error", err)
	}
	used := make(map[int]childUse, len(w.local))
	for id, p := range w.local {
		usage := p.children.Usage(groups)
		used[id] = childUse{usage, (usage.CPU - w.used[id].CPU) / time.Since(since).Seconds()}
	}
	w.used, w.scanned = used, time.Now()
	return used
}
