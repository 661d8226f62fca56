package nimbus

import (
	"context"
	"errors"
	"time"

	"rainband/daemon/internal/cluster"
)

// The leader holds one ephemeral record. Taking it also raises the version of the epoch node.
const (
	election  = cluster.Table[cluster.Nimbus]("election")
	leaderKey = "leader"
	epochPath = "epoch/current"

	retryPause = 250 * time.Millisecond
)

var errDeposed = errors.New("another Nimbus was elected")

// role is what this Nimbus can do for a client. At most one field is set.
type role struct {
	monitor *monitor
	// leader is the address of the Nimbus that leads instead.
	leader string
	// trouble is why it cannot take part.
	trouble error
}

func (n *Nimbus) setRole(next role) (previous role) {
	n.mu.Lock()
	defer n.mu.Unlock()
	previous, n.role = n.role, next
	return previous
}

func (n *Nimbus) currentRole() role {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.role
}

// campaign leads whenever it can, until ctx ends.
func (n *Nimbus) campaign(ctx context.Context) {
	changes := n.store.Watch(ctx, string(election))
	for ctx.Err() == nil {
		lost, err := n.store.Connected(ctx)
		if err == nil {
			err = n.takePart(ctx, lost, changes)
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		if previous := n.setRole(role{trouble: err}); previous.trouble == nil {
			n.options.Log.Warn("Nimbus can neither lead nor follow", "error", err)
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
		}
	}
}

// takePart leads for one term, or follows until the leader changes. Either ends with the connection,
// since ZooKeeper does not tell a client that is cut off when its session expires.
func (n *Nimbus) takePart(ctx context.Context, lost <-chan struct{}, changes <-chan map[string]cluster.Node) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-lost:
			cancel(cluster.ErrUnavailable)
		case <-ctx.Done():
		}
	}()
	leader, fence, err := stand(ctx, n.store, &n.self)
	if err != nil {
		return err
	}
	if leader.ID == n.self.ID {
		return n.lead(ctx, fence, changes)
	}
	if previous := n.setRole(role{leader: leader.Address}); previous.leader != leader.Address {
		n.options.Log.Info("Nimbus is standing by", "leader", leader.Address)
	}
	select {
	case <-changes:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// stand returns the leader. If that is self, each of its writes must include fence.
// A record with its own id is from an earlier term or life: the lock on its folder rules out a twin.
func stand(ctx context.Context, store cluster.Store, self *cluster.Nimbus) (leader *cluster.Nimbus, fence cluster.Op, err error) {
	for {
		// The epoch is read first, so that the commits below fail if anybody is elected after this point.
		epoch, err := store.Get(ctx, epochPath)
		if errors.Is(err, cluster.ErrNotFound) {
			err = store.Commit(ctx, cluster.Op{Kind: cluster.Create, Path: epochPath})
		}
		if err == nil {
			leader, err = claim(ctx, store, self, epoch.Version)
		}
		if !errors.Is(err, cluster.ErrExists) && !errors.Is(err, cluster.ErrConflict) && !errors.Is(err, cluster.ErrNotFound) {
			return leader, cluster.Op{Kind: cluster.Check, Path: epochPath, Version: epoch.Version + 1}, err
		}
	}
}

func claim(ctx context.Context, store cluster.Store, self *cluster.Nimbus, epoch int32) (*cluster.Nimbus, error) {
	leader, err := election.Get(ctx, store, leaderKey)
	switch {
	case err == nil && leader.ID != self.ID:
		return leader, nil
	case err == nil:
		err = store.Commit(ctx, cluster.Op{Kind: cluster.Check, Path: epochPath, Version: epoch}, election.DeleteOp(leaderKey))
	case errors.Is(err, cluster.ErrNotFound):
		err = nil
	}
	if err != nil {
		return nil, err
	}
	take, err := election.Op(cluster.CreateEphemeral, leaderKey, self)
	if err != nil {
		return nil, err
	}
	return self, store.Commit(ctx, take, cluster.Op{Kind: cluster.Set, Path: epochPath, Version: epoch})
}

// lead runs one term.
func (n *Nimbus) lead(ctx context.Context, fence cluster.Op, changes <-chan map[string]cluster.Node) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	m, err := n.newMonitor(ctx, fence)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- m.run() }()
	n.setRole(role{monitor: m})
	n.options.Log.Info("Nimbus is leading", "epoch", fence.Version, "topologies", len(m.view().states))
	for {
		select {
		case err := <-ended:
			return err
		case _, open := <-changes:
			if !open {
				changes = nil
			} else if err := n.store.Commit(ctx, fence); errors.Is(err, cluster.ErrConflict) {
				cancel(errDeposed)
			}
		}
	}
}
