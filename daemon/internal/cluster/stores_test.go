package cluster_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/cluster/zookeeper"
	"rainband/tests/testkit"
)

func TestEmbeddedKeepsAllButEphemeralsAcrossARestart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "store")
	db := openEmbedded(t, file)
	store := db.Connect()
	commit(t, store, op(cluster.Create, "f/a", "1", 0), op(cluster.Create, "f/b", "", 0), op(cluster.CreateEphemeral, "f/c", "", 0))
	commit(t, store, op(cluster.Set, "f/a", "2", 0), op(cluster.Delete, "f/b", "", 0), op(cluster.Set, "f/c", "x", 0))
	wantError(t, db.Close(), nil)

	store = openEmbedded(t, file).Connect()
	wantNames(t, store, "f", "a")
	wantNode(t, store, "f/a", "2", 1)
}

func TestZooKeeperNodesAreClosedToOthers(t *testing.T) {
	server := testkit.StartZooKeeper(t)
	options := zooKeeperOptions(server)
	commit(t, connectZooKeeper(t, options), op(cluster.Create, "f/a", "private", 0))

	stranger, _, err := zk.Connect(options.Servers, options.SessionTimeout, zk.WithLogInfo(false))
	wantError(t, err, nil)
	defer stranger.Close()
	testkit.WaitFor(t, "a session", func() bool { return stranger.State() == zk.StateHasSession })
	for _, path := range []string{"/rainband", "/rainband/f", "/rainband/f/a"} {
		_, _, err = stranger.Get(path)
		wantError(t, err, zk.ErrNoAuth)
		_, err = stranger.Create(path+"/new", nil, 0, zk.WorldACL(zk.PermAll))
		wantError(t, err, zk.ErrNoAuth)
	}
	options.Password = "another"
	_, err = zookeeper.Connect(t.Context(), options)
	wantError(t, err, cluster.ErrDenied)

	for _, path := range []string{"/empty", "/used", "/used/storms"} {
		_, err = stranger.Create(path, nil, 0, zk.WorldACL(zk.PermAll))
		wantError(t, err, nil)
	}
	options.Root = "/used"
	_, err = zookeeper.Connect(t.Context(), options)
	wantError(t, err, cluster.ErrDenied)
	options.Root = "/empty"
	connectZooKeeper(t, options)
	_, _, err = stranger.Get("/empty")
	wantError(t, err, zk.ErrNoAuth)
}

func TestUnreachableZooKeeperIsNamed(t *testing.T) {
	options := zooKeeperOptions(&testkit.ZooKeeper{Addr: fmt.Sprint("127.0.0.1:", testkit.FreePort(t))})
	options.ConnectTimeout = 50 * time.Millisecond
	_, err := zookeeper.Connect(t.Context(), options)
	wantError(t, err, cluster.ErrUnavailable)
	if !strings.Contains(err.Error(), options.Servers[0]) {
		t.Errorf("%q does not name the server", err)
	}
}

func TestRecordsOfAnotherFormatAreRefused(t *testing.T) {
	data, err := cluster.Encode(cluster.Beat{Problem: strings.Repeat("long ", 2000)})
	wantError(t, err, nil)
	var beat cluster.Beat
	if err := cluster.Decode(data, &beat); err != nil || len(beat.Problem) != 10000 || len(data) > 500 {
		t.Fatalf("%d bytes decoded to a problem of %d: %v", len(data), len(beat.Problem), err)
	}
	data[0]++
	if cluster.Decode(data, &beat) == nil {
		t.Error("a newer format was accepted")
	}
}
