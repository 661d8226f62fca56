package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/cluster/embedded"
	"rainband/daemon/internal/cluster/zookeeper"
	"rainband/tests/testkit"
)

var quiet = slog.New(slog.DiscardHandler)

// connector opens another client of one empty store.
type connector func() cluster.Store

var contract = map[string]func(*testing.T, connector){
	"versions":                       testVersions,
	"a commit is all or nothing":     testAtomicity,
	"one of many racing writers":     testRace,
	"size limit":                     testSizeLimit,
	"ephemerals end with the client": testEphemerals,
	"watch":                          testWatch,
	"watch under churn":              testWatchChurn,
	"tables":                         testTables,
	"keep":                           testKeep,
}

func TestEmbeddedKeepsTheContract(t *testing.T) {
	for name, test := range contract {
		t.Run(name, func(t *testing.T) {
			db := openEmbedded(t, filepath.Join(t.TempDir(), "store"))
			test(t, func() cluster.Store { return closeLater(t, db.Connect()) })
		})
	}
}

func TestZooKeeperKeepsTheContract(t *testing.T) {
	server := testkit.StartZooKeeper(t)
	for name, test := range contract {
		t.Run(name, func(t *testing.T) {
			options := zooKeeperOptions(server)
			options.Root = "/tests/" + cluster.RandomID()
			test(t, func() cluster.Store { return connectZooKeeper(t, options) })
		})
	}
}

func openEmbedded(t *testing.T, file string) *embedded.DB {
	t.Helper()
	db, err := embedded.Open(file)
	wantError(t, err, nil)
	t.Cleanup(func() { wantError(t, db.Close(), nil) })
	return db
}

func zooKeeperOptions(server *testkit.ZooKeeper) zookeeper.Options {
	return zookeeper.Options{
		Servers: []string{server.Addr}, Root: "/rainband", User: "user", Password: "secret",
		SessionTimeout: 20 * time.Second, ConnectTimeout: testkit.Patience, Log: quiet,
	}
}

func connectZooKeeper(t *testing.T, options zookeeper.Options) cluster.Store {
	t.Helper()
	store, err := zookeeper.Connect(t.Context(), options)
	wantError(t, err, nil)
	return closeLater(t, store)
}

func closeLater(t *testing.T, store cluster.Store) cluster.Store {
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func op(kind cluster.OpKind, path, data string, version int32) cluster.Op {
	return cluster.Op{Kind: kind, Path: path, Data: []byte(data), Version: version}
}

func commit(t *testing.T, store cluster.Store, ops ...cluster.Op) {
	t.Helper()
	wantError(t, store.Commit(t.Context(), ops...), nil)
}

func wantNode(t *testing.T, store cluster.Store, path, data string, version int32) {
	t.Helper()
	node, err := store.Get(t.Context(), path)
	if err != nil || string(node.Data) != data || node.Version != version {
		t.Fatalf("%s is %.40q at version %d (%v), want %.40q at %d", path, node.Data, node.Version, err, data, version)
	}
}

func wantNames(t *testing.T, store cluster.Store, folder string, want ...string) {
	t.Helper()
	if names, err := store.Names(t.Context(), folder); err != nil || !slices.Equal(names, want) {
		t.Fatalf("%s holds %q (%v), want %q", folder, names, err, want)
	}
}

func awaitView(t *testing.T, views <-chan map[string]cluster.Node, want map[string]string) {
	t.Helper()
	for got := map[string]string(nil); got == nil || !maps.Equal(got, want); {
		select {
		case view := <-views:
			got = map[string]string{}
			for name, node := range view {
				got[name] = string(node.Data)
			}
		case <-time.After(testkit.Patience):
			t.Fatalf("the last view is %q, want %q", got, want)
		}
	}
}

func testVersions(t *testing.T, connect connector) {
	store := connect()
	wantNames(t, store, "f")
	_, err := store.Get(t.Context(), "f/a")
	wantError(t, err, cluster.ErrNotFound)
	commit(t, store, op(cluster.Create, "f/b", "", 0), op(cluster.Create, "f/a", "one", 0))
	wantNames(t, connect(), "f", "a", "b")
	commit(t, store, op(cluster.Set, "f/a", "two", 0))
	commit(t, store, op(cluster.Set, "f/a", "three", cluster.AnyVersion))
	wantNode(t, store, "f/a", "three", 2)

	wantError(t, store.Commit(t.Context(), op(cluster.Create, "f/a", "", 0)), cluster.ErrExists)
	for _, kind := range []cluster.OpKind{cluster.Set, cluster.Delete, cluster.Check} {
		wantError(t, store.Commit(t.Context(), op(kind, "f/a", "", 1)), cluster.ErrConflict)
		wantError(t, store.Commit(t.Context(), op(kind, "g/a", "", cluster.AnyVersion)), cluster.ErrNotFound)
	}
	commit(t, store, op(cluster.Delete, "f/a", "", 2), op(cluster.Check, "f/b", "", 0))
	wantNames(t, store, "f", "b")
	wantNode(t, store, "f/b", "", 0)
}

func testAtomicity(t *testing.T, connect connector) {
	store := connect()
	commit(t, store, op(cluster.Create, "f/a", "old", 0), op(cluster.Create, "f/fence", "", 0))
	err := store.Commit(t.Context(),
		op(cluster.Set, "f/a", "new", 0), op(cluster.Check, "f/fence", "", 7), op(cluster.Create, "g/b", "", 0))
	wantError(t, err, cluster.ErrConflict)
	wantNode(t, store, "f/a", "old", 0)
	wantNames(t, store, "g")
}

func testRace(t *testing.T, connect connector) {
	commit(t, connect(), op(cluster.Create, "f/a", "", 0))
	outcomes := make([]error, 5)
	var writers sync.WaitGroup
	for i := range outcomes {
		store := connect()
		writers.Go(func() { outcomes[i] = store.Commit(t.Context(), op(cluster.Set, "f/a", "won", 0)) })
	}
	writers.Wait()
	if others := slices.DeleteFunc(outcomes, func(err error) bool { return errors.Is(err, cluster.ErrConflict) }); len(others) != 1 {
		t.Fatalf("these writers met no conflict: %v", others)
	}
	wantNode(t, connect(), "f/a", "won", 1)
}

func testSizeLimit(t *testing.T, connect connector) {
	store := connect()
	lost, err := store.Connected(t.Context())
	wantError(t, err, nil)
	large := string(make([]byte, cluster.MaxCommitBytes-300))
	commit(t, store, op(cluster.Create, "f/a", large, 0))
	err = store.Commit(t.Context(), op(cluster.Create, "f/b", large, 0), op(cluster.Create, "f/c", large, 0))
	wantError(t, err, cluster.ErrTooLarge)
	wantNode(t, store, "f/a", large, 0)
	select {
	case <-lost:
		t.Fatal("a large write cost the connection")
	default:
	}
}

func testEphemerals(t *testing.T, connect connector) {
	owner, observer := connect(), connect()
	commit(t, owner, op(cluster.CreateEphemeral, "f/gone", "1", 0), op(cluster.Create, "f/kept", "2", 0))
	commit(t, owner, op(cluster.CreateEphemeral, "f/taken", "3", 0))
	commit(t, observer, op(cluster.Delete, "f/taken", "", 0))
	commit(t, observer, op(cluster.CreateEphemeral, "f/taken", "4", 0))
	views := observer.Watch(t.Context(), "f")
	awaitView(t, views, map[string]string{"gone": "1", "kept": "2", "taken": "4"})
	lost, err := owner.Connected(t.Context())
	wantError(t, err, nil)

	wantError(t, owner.Close(), nil)
	<-lost
	awaitView(t, views, map[string]string{"kept": "2", "taken": "4"})
	wantError(t, owner.Commit(t.Context(), op(cluster.Create, "f/late", "", 0)), cluster.ErrUnavailable)
}

func testWatch(t *testing.T, connect connector) {
	writer := connect()
	ctx, cancel := context.WithCancel(t.Context())
	views := connect().Watch(ctx, "f")
	awaitView(t, views, map[string]string{})
	commit(t, writer, op(cluster.Create, "f/a", "1", 0))
	awaitView(t, views, map[string]string{"a": "1"})
	commit(t, writer, op(cluster.Set, "f/a", "2", 0))
	awaitView(t, views, map[string]string{"a": "2"})
	commit(t, writer, op(cluster.Delete, "f/a", "", 1))
	commit(t, writer, op(cluster.Create, "f/a", "3", 0))
	awaitView(t, views, map[string]string{"a": "3"})
	commit(t, writer, op(cluster.Delete, "f/a", "", 0))
	awaitView(t, views, map[string]string{})
	cancel()
	for range views { // ends only if cancelling closes the channel
		continue
	}
}

func testWatchChurn(t *testing.T, connect connector) {
	writer, views, want := connect(), connect().Watch(t.Context(), "f"), map[string]string{}
	for i := range 300 {
		name, data := fmt.Sprint(i*7%11), fmt.Sprint(i)
		kind := cluster.Set
		if _, exists := want[name]; !exists {
			kind = cluster.Create
		} else if i%3 == 0 {
			kind = cluster.Delete
		}
		commit(t, writer, op(kind, "f/"+name, data, cluster.AnyVersion))
		if want[name] = data; kind == cluster.Delete {
			delete(want, name)
		}
	}
	awaitView(t, views, want)
}

func testTables(t *testing.T, connect connector) {
	store := connect()
	keys := []string{"..", "100%", "a/b c", "雨🌧"}
	for _, key := range keys {
		wantError(t, cluster.Workerbeats.Put(t.Context(), store, key, &cluster.Beat{Problem: "first"}), nil)
		wantError(t, cluster.Workerbeats.Put(t.Context(), store, key, &cluster.Beat{Problem: key}), nil)
	}
	all, err := cluster.Workerbeats.All(t.Context(), store)
	wantError(t, err, nil)
	views := cluster.Workerbeats.Watch(t.Context(), store, quiet)
	first := <-views
	for _, key := range keys {
		if all[key].Problem != key || first[key].Problem != key {
			t.Errorf("%q was read as %+v and watched as %+v", key, all[key], first[key])
		}
	}
	commit(t, store, cluster.Workerbeats.DeleteOp(keys[0]))
	if second := <-views; len(second) != len(keys)-1 || second[keys[1]] != first[keys[1]] {
		t.Errorf("after one deletion, the view went from %v to %v", first, second)
	}
}

func testKeep(t *testing.T, connect connector) {
	earlier, later := connect(), connect()
	stale, err := cluster.Nimbuses.Op(cluster.CreateEphemeral, "n", &cluster.Nimbus{Address: "old"})
	wantError(t, err, nil)
	commit(t, earlier, stale)
	keep(t, later, "new")
	awaitKept(t, later, "new")
	wantError(t, earlier.Close(), nil)
	awaitKept(t, later, "new")
}

func keep(t *testing.T, store cluster.Store, address string) {
	done := make(chan error)
	go func() { done <- cluster.Nimbuses.Keep(t.Context(), store, "n", &cluster.Nimbus{Address: address}) }()
	t.Cleanup(func() { wantError(t, <-done, nil) })
}

func awaitKept(t *testing.T, store cluster.Store, address string) {
	t.Helper()
	testkit.WaitFor(t, "the record of "+address, func() bool {
		record, err := cluster.Nimbuses.Get(t.Context(), store, "n")
		return err == nil && record.Address == address
	})
}
