//go:build !race

// The ZooKeeper library races on its last transaction id whenever it reconnects with watches set.

package cluster_test

import (
	"syscall"
	"testing"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/tests/testkit"
)

func TestZooKeeperClientsRecover(t *testing.T) {
	type fault struct{ cause, cure func(*testkit.ZooKeeper) }
	for name, fault := range map[string]fault{
		"restart": {func(z *testkit.ZooKeeper) { z.Kill() }, (*testkit.ZooKeeper).Start},
		"wipe":    {func(z *testkit.ZooKeeper) { z.Kill(); z.Wipe() }, (*testkit.ZooKeeper).Start},
		"freeze": {
			func(z *testkit.ZooKeeper) { z.Signal(syscall.SIGSTOP) },
			func(z *testkit.ZooKeeper) { z.Signal(syscall.SIGCONT) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testkit.StartZooKeeper(t)
			options := zooKeeperOptions(server)
			options.SessionTimeout = 2 * time.Second
			store := connectZooKeeper(t, options)
			views := store.Watch(t.Context(), "f")
			keep(t, store, "here")
			awaitKept(t, store, "here")
			writer := connectZooKeeper(t, zooKeeperOptions(server))
			commit(t, writer, op(cluster.Create, "f/a", "before", 0))
			awaitView(t, views, map[string]string{"a": "before"})
			lost, err := store.Connected(t.Context())
			wantError(t, err, nil)

			fault.cause(server)
			// A stop reaches a server's threads only after the signal has been sent.
			testkit.WaitFor(t, "a call to fail", func() bool { _, err = store.Get(t.Context(), "f/a"); return err != nil })
			wantError(t, err, cluster.ErrUnavailable)
			<-lost
			fault.cure(server)

			writer = connectZooKeeper(t, zooKeeperOptions(server))
			if writer.Commit(t.Context(), op(cluster.Set, "f/a", "after", 0)) != nil {
				commit(t, writer, op(cluster.Create, "f/a", "after", 0))
			}
			awaitView(t, views, map[string]string{"a": "after"})
			awaitKept(t, writer, "here")
			commit(t, writer, op(cluster.Set, "f/a", "later", cluster.AnyVersion))
			awaitView(t, views, map[string]string{"a": "later"})
		})
	}
}
