package worker_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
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
}

// meshLink is the connection of two workers. One goroutine makes all the calls about it.
type meshLink struct {
	ends [2]int
	wake chan struct{}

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

func (m *mesh) carry(ctx context.Context, l *meshLink) {
	peer := func(side int) string { return fmt.Sprint(l.ends[1-side]) }
	connect := func() {
		for side, end := range l.ends {
			l.mu.Lock()
			l.up[side] = true
			l.mu.Unlock()
			m.workers[end].PeerUp(peer(side))
		}
	}
	for connect(); ctx.Err() == nil; {
		switch frame, cut := l.next(); {
		case cut:
			for side, end := range l.ends {
				m.workers[end].PeerDown(peer(side))
			}
			connect()
		case frame.data != nil:
			if err := m.workers[l.ends[frame.side]].Receive(peer(frame.side), frame.data); err != nil {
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

func (n noLetters) Add(letters []deadletter.Letter) error {
	n.t.Errorf("dead letters: %+v", letters)
	return nil
}

// newMesh deals the tasks of meshTopology out to size workers.
func newMesh(t *testing.T, size int, parts *meshParts) *mesh {
	t.Helper()
	top, _, err := topology.Load("topology.yaml", []byte(meshTopology), topology.Options{Dir: t.TempDir(), Name: "mesh", Builtins: parts.builtins()})
	if err != nil {
		t.Fatal(err)
	}
	m, homes, tasks := &mesh{t: t, top: top, links: map[[2]int]*meshLink{}}, map[int]string{}, make([][]int, size)
	for _, c := range top.Components {
		for _, id := range c.TaskIDs() {
			homes[id], tasks[id%size] = fmt.Sprint(id%size), append(tasks[id%size], id)
		}
	}
	for i := range size {
		w, err := worker.New(worker.Options{
			Topology: top, Tasks: tasks[i], Network: meshPort{m, i}, DataDir: t.TempDir(),
			Factory: parts, DeadLetters: noLetters{t}, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
		})
		if err != nil {
			t.Fatal(err)
		}
		w.SetPeers(homes)
		m.workers = append(m.workers, w)
		for j := range i {
			m.links[[2]int{j, i}] = &meshLink{ends: [2]int{j, i}, wake: make(chan struct{}, 1)}
		}
	}
	return m
}

// start runs the workers until the test ends.
func (m *mesh) start() {
	ctx := m.t.Context()
	var running sync.WaitGroup
	m.t.Cleanup(running.Wait)
	for _, w := range m.workers {
		w.SetActive(true)
		running.Go(func() {
			if err := w.Run(ctx); ctx.Err() == nil {
				m.t.Errorf("a worker ended: %v", err)
			}
		})
	}
	for _, link := range m.links {
		running.Go(func() { m.carry(ctx, link) })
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
