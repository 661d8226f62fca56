package zookeeper

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"

	"rainband/daemon/internal/cluster"
)

const (
	// auditInterval is the longest that a watch event lost by the library can go unnoticed.
	auditInterval = 10 * time.Minute
	readsInFlight = 32
	// listing stands for the folder's own watch among the names of its nodes.
	listing = ""
)

// mirror keeps a copy of one folder. ZooKeeper's watches fire once and cannot be removed, so each
// path has one, which is set again only by the read that follows its firing.
type mirror struct {
	store  *store
	folder string
	wake   chan struct{}
	names  []string

	mu    sync.Mutex // guards what follows
	nodes map[string]cluster.Node
	// armed holds each name's watch while it has not fired.
	armed map[string]<-chan zk.Event
	// unsent says that nodes has changed since the last view.
	unsent bool
}

func (s *store) Watch(ctx context.Context, folder string) <-chan map[string]cluster.Node {
	views := make(chan map[string]cluster.Node, 1)
	m := &mirror{
		store: s, folder: folder, wake: make(chan struct{}, 1), unsent: true,
		nodes: map[string]cluster.Node{}, armed: map[string]<-chan zk.Event{},
	}
	ctx, cancel := context.WithCancel(ctx)
	release := context.AfterFunc(s.closed, cancel)
	go func() {
		defer close(views)
		defer release()
		for ctx.Err() == nil {
			if l, err := s.await(ctx); err == nil && m.follow(ctx, l, views) == nil {
				continue
			}
			select {
			case <-ctx.Done():
			case <-time.After(retryPause):
			}
		}
	}()
	return views
}

// follow sends views until the link or ctx ends, or a read fails.
func (m *mirror) follow(ctx context.Context, l *link, views chan map[string]cluster.Node) error {
	audits := time.NewTicker(auditInterval)
	defer audits.Stop()
	for audit := true; ; {
		if err := m.refresh(ctx, l, audit); err != nil {
			return err
		}
		m.send(views)
		select {
		case <-m.wake:
			audit = false
		case <-audits.C:
			audit = true
		case <-l.alive.Done():
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (m *mirror) send(views chan map[string]cluster.Node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.unsent {
		m.unsent = false
		cluster.Offer(views, maps.Clone(m.nodes))
	}
}

// refresh reads what has no watch. An audit also checks what has one.
func (m *mirror) refresh(ctx context.Context, l *link, audit bool) error {
	if err := m.list(ctx, l, audit); err != nil {
		return err
	}
	var reads errgroup.Group
	reads.SetLimit(readsInFlight)
	for _, name := range m.names {
		if armed := m.isArmed(name); audit || !armed {
			reads.Go(func() error { return m.read(ctx, l, name, armed) })
		}
	}
	return reads.Wait()
}

func (m *mirror) list(ctx context.Context, l *link, audit bool) error {
	armed := m.isArmed(listing)
	if armed && !audit {
		return nil
	}
	if err := m.store.makeFolder(l, m.folder); err != nil {
		return err
	}
	var names []string
	var watch <-chan zk.Event
	var err error
	if armed {
		names, _, err = l.conn.Children(m.store.full(m.folder))
	} else {
		names, _, watch, err = l.conn.ChildrenW(m.store.full(m.folder))
	}
	if err != nil {
		l.folders.Delete(m.folder)
		return err
	}
	m.names = names
	m.keepOnly(names)
	if watch != nil {
		m.arm(ctx, listing, watch)
	}
	return nil
}

func (m *mirror) keepOnly(names []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	kept := make(map[string]cluster.Node, len(names))
	for _, name := range names {
		if node, known := m.nodes[name]; known {
			kept[name] = node
		}
	}
	m.unsent = m.unsent || len(kept) != len(m.nodes)
	m.nodes = kept
}

func (m *mirror) read(ctx context.Context, l *link, name string, armed bool) error {
	full := m.store.full(m.folder + "/" + name)
	if armed {
		exists, stat, err := l.conn.Exists(full)
		if err != nil || exists && m.holds(name, revisionOf(stat)) {
			return err
		}
	}
	data, stat, watch, err := l.conn.GetW(full)
	switch {
	case errors.Is(err, zk.ErrNoNode):
		m.update(func() { delete(m.nodes, name) })
	case err != nil:
		return err
	default:
		m.update(func() { m.nodes[name] = nodeOf(data, stat) })
		m.arm(ctx, name, watch)
	}
	return nil
}

func (m *mirror) holds(name string, revision int64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.nodes[name].Revision == revision
}

func (m *mirror) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	m.unsent = true
}

func (m *mirror) isArmed(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.armed[name] != nil
}

// arm records a watch, and wakes the mirror when it fires or its session ends.
func (m *mirror) arm(ctx context.Context, name string, watch <-chan zk.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.armed[name] = watch
	go func() {
		select {
		case <-watch:
		case <-ctx.Done():
			return
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.armed[name] == watch {
			delete(m.armed, name)
		}
		cluster.Offer(m.wake, struct{}{})
	}()
}
