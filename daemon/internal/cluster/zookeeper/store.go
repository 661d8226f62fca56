package zookeeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/go-zookeeper/zk"

	"rainband/daemon/internal/cluster"
	"rainband/multilang/formats"
)

// call runs a request on the present link. Unlike the library, it gives up when ctx or the link ends.
func call[T any](ctx context.Context, s *store, request func(*link) (T, error)) (T, error) {
	var none T
	l, _, refusal := s.state()
	if refusal != nil {
		return none, refusal
	}
	if l == nil {
		return none, cluster.ErrUnavailable
	}
	type answer struct {
		value T
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		value, err := request(l)
		answered <- answer{value, translate(err)}
	}()
	select {
	case got := <-answered:
		return got.value, got.err
	case <-l.alive.Done():
		return none, cluster.ErrUnavailable
	case <-ctx.Done():
		return none, fmt.Errorf("%w: %w", cluster.ErrUnavailable, ctx.Err())
	}
}

func translate(err error) error {
	switch {
	case err == nil, errors.Is(err, cluster.ErrDenied), formats.IsNewer(err):
		return err
	case errors.Is(err, zk.ErrNoNode):
		return cluster.ErrNotFound
	case errors.Is(err, zk.ErrNodeExists):
		return cluster.ErrExists
	case errors.Is(err, zk.ErrBadVersion):
		return cluster.ErrConflict
	case errors.Is(err, zk.ErrNoAuth), errors.Is(err, zk.ErrAuthFailed):
		return cluster.ErrDenied
	}
	return fmt.Errorf("%w: %w", cluster.ErrUnavailable, err)
}

func nodeOf(data []byte, stat *zk.Stat) cluster.Node {
	return cluster.Node{Data: data, Version: stat.Version, Revision: revisionOf(stat)}
}

// revisionOf includes the time because transaction ids start again on a server that lost its data.
func revisionOf(stat *zk.Stat) int64 { return stat.Mzxid + stat.Mtime }

func (s *store) full(relative string) string { return s.Root + "/" + relative }

// claimRoot makes the root, or takes over an empty one, so that only holders of the secret can use it.
// Its data is then the mark of its format.
func (s *store) claimRoot(conn *zk.Conn) error {
	mark, stat, err := conn.Get(s.Root)
	isOurs, newer := formats.ZooKeeperRoot.CheckMark(s.Root+" in ZooKeeper", string(mark))
	switch {
	case errors.Is(err, zk.ErrNoNode):
		if err := s.makeNode(conn, s.Root, []byte(formats.ZooKeeperRoot.Mark())); err != nil {
			return err
		}
		return s.claimRoot(conn) // another cluster may have come first
	case err != nil || isOurs:
		return cmp.Or(err, newer)
	case stat.NumChildren > 0:
		return fmt.Errorf("it holds another program's nodes, so %w", cluster.ErrDenied)
	}
	if _, err := conn.SetACL(s.Root, s.acl, cluster.AnyVersion); err != nil {
		return err
	}
	_, err = conn.Set(s.Root, []byte(formats.ZooKeeperRoot.Mark()), cluster.AnyVersion)
	return err
}

// makeNode creates a node and its parents, unless they exist.
func (s *store) makeNode(conn *zk.Conn, full string, data []byte) error {
	_, err := conn.Create(full, data, 0, s.acl)
	if errors.Is(err, zk.ErrNoNode) {
		if err = s.makeNode(conn, path.Dir(full), nil); err == nil {
			_, err = conn.Create(full, data, 0, s.acl)
		}
	}
	if errors.Is(err, zk.ErrNodeExists) {
		return nil
	}
	return err
}

func (s *store) makeFolder(l *link, folder string) error {
	if _, known := l.folders.Load(folder); known {
		return nil
	}
	err := s.makeNode(l.conn, s.full(folder), nil)
	if err == nil {
		l.folders.Store(folder, true)
	}
	return err
}

func (s *store) Get(ctx context.Context, relative string) (cluster.Node, error) {
	return call(ctx, s, func(l *link) (cluster.Node, error) {
		if _, err := l.conn.Sync(s.Root); err != nil {
			return cluster.Node{}, err
		}
		data, stat, err := l.conn.Get(s.full(relative))
		if err != nil {
			return cluster.Node{}, err
		}
		return nodeOf(data, stat), nil
	})
}

func (s *store) Names(ctx context.Context, folder string) ([]string, error) {
	return call(ctx, s, func(l *link) ([]string, error) {
		if _, err := l.conn.Sync(s.Root); err != nil {
			return nil, err
		}
		names, _, err := l.conn.Children(s.full(folder))
		if errors.Is(err, zk.ErrNoNode) {
			return nil, nil
		}
		slices.Sort(names)
		return names, err
	})
}

func (s *store) Commit(ctx context.Context, ops ...cluster.Op) error {
	if err := cluster.CheckSize(ops); err != nil {
		return err
	}
	_, err := call(ctx, s, func(l *link) ([]zk.MultiResponse, error) {
		requests := make([]any, len(ops))
		for i, op := range ops {
			if err := s.makeFolder(l, path.Dir(op.Path)); err != nil {
				return nil, err
			}
			requests[i] = s.request(op)
		}
		return l.conn.Multi(requests...) // only its error can be trusted
	})
	return err
}

func (s *store) request(op cluster.Op) any {
	full := s.full(op.Path)
	switch op.Kind {
	case cluster.Create:
		return &zk.CreateRequest{Path: full, Data: op.Data, Acl: s.acl}
	case cluster.CreateEphemeral:
		return &zk.CreateRequest{Path: full, Data: op.Data, Acl: s.acl, Flags: zk.FlagEphemeral}
	case cluster.Set:
		return &zk.SetDataRequest{Path: full, Data: op.Data, Version: op.Version}
	case cluster.Delete:
		return &zk.DeleteRequest{Path: full, Version: op.Version}
	default:
		return &zk.CheckVersionRequest{Path: full, Version: op.Version}
	}
}
