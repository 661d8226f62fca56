package embedded

import (
	"context"
	"maps"
	"slices"

	"rainband/daemon/internal/cluster"
)

type client struct {
	db     *DB
	closed chan struct{} // closed under db.mu
}

// Connect returns a new client, which stays connected until it is closed.
func (db *DB) Connect() cluster.Store {
	return &client{db: db, closed: make(chan struct{})}
}

// locked calls do under the store's lock, unless the client is closed.
func (c *client) locked(do func() error) error {
	c.db.mu.Lock()
	defer c.db.mu.Unlock()
	select {
	case <-c.closed:
		return cluster.ErrUnavailable
	default:
		return do()
	}
}

func (c *client) Get(_ context.Context, path string) (node cluster.Node, err error) {
	err = c.locked(func() error {
		var exists bool
		if node, exists = c.db.node(path); !exists {
			return cluster.ErrNotFound
		}
		return nil
	})
	return node, err
}

func (c *client) Names(_ context.Context, folder string) (names []string, err error) {
	err = c.locked(func() error {
		names = slices.Sorted(maps.Keys(c.db.folders[folder]))
		return nil
	})
	return names, err
}

func (c *client) Commit(_ context.Context, ops ...cluster.Op) error {
	if err := cluster.CheckSize(ops); err != nil {
		return err
	}
	return c.locked(func() error { return c.db.commit(c, ops) })
}

func (c *client) Watch(ctx context.Context, folder string) <-chan map[string]cluster.Node {
	views, changed := make(chan map[string]cluster.Node, 1), make(chan struct{}, 1)
	publish := func() (open bool) {
		return c.locked(func() error {
			c.db.watchers[changed] = folder
			cluster.Offer(views, maps.Clone(c.db.folders[folder]))
			return nil
		}) == nil
	}
	go func() {
		defer close(views)
		for ctx.Err() == nil && publish() {
			select {
			case <-changed:
			case <-c.closed:
			case <-ctx.Done():
			}
		}
		c.db.mu.Lock()
		defer c.db.mu.Unlock()
		delete(c.db.watchers, changed)
	}()
	return views
}

func (c *client) Connected(context.Context) (<-chan struct{}, error) {
	return c.closed, c.locked(func() error { return nil })
}

func (c *client) Close() error {
	return c.locked(func() error {
		close(c.closed)
		for path, owner := range c.db.owners {
			if owner == c {
				c.db.remove(path)
			}
		}
		return nil
	})
}
