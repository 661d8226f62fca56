package worker_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
	"rainband/tests/testkit"
)

// mesh is several workers of one topology, joined in memory.
type mesh struct {
	t       *testing.T
	top     *topology.Topology
	workers []*worker.Worker
	links   map[[2]int]*meshLink // by the two workers, the lower first
	// onFrame, if set, sees each frame that is sent.
	onFrame func(to int, frame []byte)
	// latency, if set, says how long a link takes over its next frame.
	latency func(ends [2]int) time.Duration
	// build makes a fresh worker, and kills ends one that is running.
	build func(index int) *worker.Worker
	kills map[int]func()
}

// meshLink is the connection of two workers. One goroutine makes all the calls about it.
type meshLink struct {
	ends [2]int
	wake chan struct{}
	stop func()

	mu           sync.Mutex
	up           [2]bool
	urgent, rest []meshFrame
	cuts         int
}

type meshFrame struct {
	side int // of the receiver
	data []byte
}

type meshPort struct {
	mesh *mesh
	self int
}

func (p meshPort) Send(peer string, frame []byte, urgent bool) {
	to := int(peer[0] - '0')
	if p.mesh.onFrame != nil {
		p.mesh.onFrame(to, frame)
	}
	link := p.mesh.links[[2]int{min(p.self, to), max(p.self, to)}]
	link.mu.Lock()
	defer link.mu.Unlock()
	switch sent := (meshFrame{slices.Index(link.ends[:], to), frame}); {
	case !link.up[1-sent.side]:
	case urgent:
		link.urgent = append(link.urgent, sent)
	default:
		link.rest = append(link.rest, sent)
	}
	link.raise()
}

func (l *meshLink) raise() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// cut drops the connection with whatever is on it. It comes up again at once.
func (l *meshLink) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cuts++
	l.raise()
}

func (l *meshLink) next() (frame meshFrame, cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.cuts > 0:
		l.cuts, l.up, l.urgent, l.rest = l.cuts-1, [2]bool{}, nil, nil
		return frame, true
	case len(l.urgent) > 0:
		frame, l.urgent = l.urgent[0], l.urgent[1:]
	case len(l.rest) > 0:
		frame, l.rest = l.rest[0], l.rest[1:]
	}
	return frame, false
}

// peer is the name that one side of the link has for the other.
func (l *meshLink) peer(side int) string { return fmt.Sprint(l.ends[1-side]) }

func (m *mesh) connect(l *meshLink) {
	for side, end := range l.ends {
		l.mu.Lock()
		l.up[side] = true
		l.mu.Unlock()
		m.workers[end].PeerUp(l.peer(side))
	}
}

func (m *mesh) carry(ctx context.Context, l *meshLink) {
	for ctx.Err() == nil {
		switch frame, cut := l.next(); {
		case cut:
			for side, end := range l.ends {
				m.workers[end].PeerDown(l.peer(side))
			}
			m.connect(l)
		case frame.data != nil:
			if m.latency != nil {
				time.Sleep(m.latency(l.ends))
			}
			if err := m.workers[l.ends[frame.side]].Receive(l.peer(frame.side), frame.data); err != nil {
				m.t.Error(err)
			}
		default:
			select {
			case <-l.wake:
			case <-ctx.Done():
			}
		}
	}
}

// noLetters fails the test on any dead letter.
type noLetters struct{ t *testing.T }

func (noLetters) Keys() (map[string]bool, error) { return map[string]bool{}, nil }

func (n noLetters) Add(letters []deadletter.Letter) error {
	n.t.Errorf("dead letters: %+v", letters)
	return nil
}

// meshPlan is what a mesh runs, and where.
type meshPlan struct {
	topology string
	builtins []component.Builtin
	size     int
	// home is the worker of a task.
	home func(task int) int
	// store, if not nil, is kept by the worker of the first spout task.
	store checkpoint.Store
}

// part returns the built-in that has a component's name, and so also stands in for a command.
func (p meshPlan) part(spec *topology.Component) component.Builtin {
	return p.builtins[slices.IndexFunc(p.builtins, func(b component.Builtin) bool { return b.Name == spec.ID })]
}

func (p meshPlan) Spout(spec *topology.Component) (component.Spout, error) {
	return p.part(spec).NewSpout(nil), nil
}

func (p meshPlan) Bolt(spec *topology.Component) (component.Bolt, error) {
	return p.part(spec).NewBolt(nil), nil
}

// newMesh deals the tasks of meshTopology out to size workers.
func newMesh(t *testing.T, size int, parts *meshParts) *mesh {
	t.Helper()
	return meshPlan{topology: meshTopology, builtins: parts.builtins(), size: size, home: func(task int) int { return task % size }}.mesh(t)
}

func (p meshPlan) mesh(t *testing.T) *mesh {
	t.Helper()
	top, _, err := topology.Load("topology.yaml", []byte(p.topology), topology.Options{Dir: t.TempDir(), Name: "mesh", Builtins: p.builtins})
	if err != nil {
		t.Fatal(err)
	}
	m := &mesh{t: t, top: top, links: map[[2]int]*meshLink{}, kills: map[int]func(){}}
	homes, tasks := map[int]string{}, make([][]int, p.size)
	for _, c := range top.Components {
		for _, id := range c.TaskIDs() {
			homes[id], tasks[p.home(id)] = fmt.Sprint(p.home(id)), append(tasks[p.home(id)], id)
		}
	}
	m.build = func(index int) *worker.Worker {
		options := worker.Options{
			Topology: top, Tasks: tasks[index], Network: meshPort{m, index}, DataDir: t.TempDir(),
			Factory: p, DeadLetters: noLetters{t}, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		}
		if p.store != nil {
			options.Keeper, options.Store = top.Component("numbers").FirstTask, p.store
		}
		w, err := worker.New(options)
		if err != nil {
			t.Fatal(err)
		}
		w.SetPeers(homes)
		return w
	}
	for i := range p.size {
		m.workers = append(m.workers, m.build(i))
		for j := range i {
			m.links[[2]int{j, i}] = &meshLink{ends: [2]int{j, i}, wake: make(chan struct{}, 1)}
		}
	}
	return m
}

// spawn runs a function until the test ends, or until stop is called, which waits for it.
func (m *mesh) spawn(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(m.t.Context())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	m.t.Cleanup(running.Wait)
	return func() { cancel(); running.Wait() }
}

// start runs the workers until the test ends. They are in contact first, so no early ack is lost.
func (m *mesh) start() {
	for _, link := range m.links {
		m.startLink(link)
	}
	for i := range m.workers {
		m.startWorker(i)
	}
}

func (m *mesh) startWorker(index int) {
	w := m.workers[index]
	w.SetActive(true)
	m.kills[index] = m.spawn(func(ctx context.Context) {
		if err := w.Run(ctx); ctx.Err() == nil {
			m.t.Errorf("a worker ended: %v", err)
		}
	})
}

func (m *mesh) startLink(link *meshLink) {
	m.connect(link)
	link.stop = m.spawn(func(ctx context.Context) { m.carry(ctx, link) })
}

// replace kills a worker, with all that is on its links, and starts another in its place.
func (m *mesh) replace(index int) {
	var links []*meshLink
	for ends, link := range m.links {
		if side := slices.Index(ends[:], index); side >= 0 {
			link.stop()
			link.mu.Lock()
			link.up, link.urgent, link.rest = [2]bool{}, nil, nil
			link.mu.Unlock()
			m.workers[ends[1-side]].PeerDown(fmt.Sprint(index))
			links = append(links, link)
		}
	}
	m.kills[index]()
	m.workers[index] = m.build(index)
	m.startWorker(index)
	for _, link := range links {
		m.startLink(link)
	}
}

// awaitEnd waits as Status says to. Idle workers have all their credit back.
func (m *mesh) awaitEnd() {
	m.t.Helper()
	var before []uint64
	testkit.WaitFor(m.t, "every worker to end and be idle", func() bool {
		var now []uint64
		for _, w := range m.workers {
			if status := w.Status(); status.Ended && status.Idle {
				now = append(now, status.Activity)
			}
		}
		done := len(now) == len(m.workers) && slices.Equal(before, now)
		before = now
		return done || m.t.Failed()
	})
}

// total adds up one figure of every task.
func (m *mesh) total(figure func(worker.TaskStatus) uint64) (sum uint64) {
	for _, w := range m.workers {
		for _, task := range w.Status().Tasks {
			sum += figure(task)
		}
	}
	return sum
}
