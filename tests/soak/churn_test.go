//go:build linux

package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rainband/tests/testkit"
)

// keepNothing ends at once the time for which supervisors keep logs and bundles on purpose.
var keepNothing = []string{
	"rainband.log.retention.secs: 0", "rainband.bundle.retention.secs: 0", "supervisor.localizer.cleanup.interval.ms: 100",
	"nimbus.cleanup.inbox.freq.secs: 0.2",
}

// mostSockets allows a daemon its listeners, ZooKeeper, and the idle HTTP connections that it keeps for a minute.
const mostSockets = 16

// RAINBAND_TOPOLOGIES says how many come and go. They take turns at the guarantees and the stores.
func TestKilledTopologiesLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	count := testkit.NumberFromEnv(t, "RAINBAND_TOPOLOGIES", 2)
	database := testkit.StartPostgres(t)
	r := startRig(t, keepNothing...)
	live := func(i int) {
		flags := []string{"-c", "topology.state.checkpoint.interval.ms=50"}
		if i%2 == 1 {
			flags = append(flags, "-c", "rainband.store.url="+database.URL)
		}
		j := r.submit(fmt.Sprint("churn-", i), []string{exactlyOnce, atLeastOnce}[i/2%2], flags...)
		j.send(keys)
		j.finish()
		if total(r.metrics(r.daemons[0]), "rainband_task_up", strconv.Quote(j.name)) == 0 {
			t.Fatalf("%s has no metrics that could be left behind", j.name)
		}
		r.client.MustRun("kill", "--purge", j.name)
	}

	// The first makes whatever a daemon makes only once. It is held to all that needs no comparison.
	live(0)
	r.awaitNone(r.traces)
	before := r.holdings()
	for i := range count {
		live(i + 1)
	}
	r.awaitNone(func() []string { return slices.Concat(r.traces(), beyond(r.holdings(), before)) })
	r.awaitNone(func() []string { return rowsIn(t, database) })
}

// awaitNone waits until a list is empty, and otherwise fails with it.
func (r *rig) awaitNone(list func() []string) {
	r.t.Helper()
	began := time.Now()
	testkit.WaitFor(r.t, "nothing to be left", func() bool {
		left := list()
		if len(left) > 0 && time.Since(began) > testkit.Patience*3/4 {
			slices.Sort(left)
			r.t.Fatalf("left behind:\n%s", strings.Join(left, "\n"))
		}
		return len(left) == 0
	})
}

// lastingFile matches all that an empty cluster's machine may have in its home folder.
var lastingFile = regexp.MustCompile(`^(|/\.storm.*|/\.rainband(/credential\.pem|/local(/\w+(/[^/]+)?)?)?|/\.cache(/rainband(/sdk.*)?)?)$`)

// traces lists the processes, files, series and sockets that an empty cluster does not have.
func (r *rig) traces() (left []string) {
	r.ageBundles()
	for _, d := range r.daemons {
		for _, process := range d.Family() {
			left = append(left, fmt.Sprintf("%s: process %s", d.name, process.Command))
		}
		for path := range files(d.Machine.Home) {
			if !lastingFile.MatchString(path) {
				left = append(left, fmt.Sprintf("%s: file %s", d.name, path))
			}
		}
		for id := range r.metrics(d) {
			if strings.Contains(id, "topology=") {
				left = append(left, fmt.Sprintf("%s: series %s", d.name, id))
			}
		}
		if sockets := slices.DeleteFunc(descriptors(d.PID()), func(target string) bool { return !isSocket(target) }); len(sockets) > mostSockets {
			left = append(left, fmt.Sprintf("%s: %d sockets", d.name, len(sockets)))
		}
	}
	return left
}

// ageBundles passes the hour for which Nimbus keeps a bundle. A short expiry could take one between its upload and its submit.
func (r *rig) ageBundles() {
	paths, err := filepath.Glob(r.Nimbus.Dir("stormdist", "*"))
	testkit.Must(r.t, err)
	for _, path := range paths {
		_ = os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)) // It may have just been removed.
	}
}

func isSocket(target string) bool { return strings.HasPrefix(target, "socket:") }

var creator = regexp.MustCompile(`created by (\S+)`)

// holdings counts ZooKeeper's nodes, the daemons' goroutines by what started them, and their other descriptors by
// what they lead to. The goroutines of idle HTTP connections are left to mostSockets.
func (r *rig) holdings() map[string]int {
	held := map[string]int{"ZooKeeper nodes": r.zooKeeperNodes()}
	for _, d := range r.daemons {
		for stack := range strings.SplitSeq(r.get(d, "/debug/goroutines"), "\n\n") {
			if match := creator.FindStringSubmatch(stack); match != nil &&
				(!strings.HasPrefix(match[1], "net/http.") || strings.Contains(stack, "ServeHTTP")) {
				held[d.name+": goroutines of "+match[1]]++
			}
		}
		for _, target := range descriptors(d.PID()) {
			if !isSocket(target) {
				held[d.name+": descriptors of "+target]++
			}
		}
	}
	return held
}

func beyond(now, before map[string]int) (left []string) {
	for what, count := range now {
		if count > before[what] {
			left = append(left, fmt.Sprintf("%s: %d, and were %d", what, count, before[what]))
		}
	}
	return left
}

func rowsIn(t *testing.T, database *testkit.Postgres) []string {
	t.Helper()
	tables := strings.Fields(database.Query(`SELECT tablename FROM pg_tables WHERE tablename LIKE 'rainband%' AND tablename <> 'rainband_schema'`))
	if len(tables) == 0 {
		t.Fatal("no topology has used PostgreSQL")
	}
	var counts []string
	for _, table := range tables {
		counts = append(counts, fmt.Sprintf("SELECT '%s: ' || count(*) || ' rows' FROM %[1]s HAVING count(*) > 0", table))
	}
	counts = append(counts, `SELECT 'a connection: ' || query FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`)
	return slices.Collect(strings.Lines(database.Query(strings.Join(counts, " UNION ALL "))))
}
