//go:build linux

package soak

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// rig is a cluster of two machines whose daemons all serve their metrics.
type rig struct {
	*testkit.Cluster
	t *testing.T
	// client holds the topology, and out is where its sinks write.
	client, out *testkit.Project
	// daemons starts with Nimbus.
	daemons []daemon
	token   string
}

type daemon struct {
	*testkit.Daemon
	name string
	web  int
}

func startRig(t *testing.T, settings ...string) *rig {
	t.Helper()
	// These folders are made first, so that they are removed after the workers that write in them have gone.
	r := &rig{t: t, client: testkit.CopyProject(t, "testdata/mixed"), out: testkit.NewProject(t, nil)}
	web := testkit.FreePort(t)
	r.Cluster = testkit.StartCluster(t, 0, append(settings, fmt.Sprint("ui.port: ", web))...)
	r.daemons = []daemon{{r.Nimbus, "nimbus", web}}
	for _, name := range []string{"supervisor 1", "supervisor 2"} {
		web := testkit.FreePort(t)
		r.daemons = append(r.daemons, daemon{r.AddSupervisor(2, fmt.Sprint("rainband.supervisor.metrics.port: ", web)), name, web})
	}
	r.token = strings.TrimSpace(r.Join(r.client).MustRun("ui", "--token").Stdout)
	return r
}

func (r *rig) get(from daemon, path string) string {
	r.t.Helper()
	status, body := testkit.Request(r.t, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s", from.web, path), r.token, "")
	if status != http.StatusOK {
		r.t.Fatalf("%s of %s: status %d: %s", path, from.name, status, body)
	}
	return body
}

// metrics returns a daemon's series, each by its name with its labels.
func (r *rig) metrics(of daemon) map[string]float64 {
	r.t.Helper()
	series := map[string]float64{}
	for _, line := range testkit.Lines(r.get(of, "/metrics")) {
		if cut := strings.LastIndexByte(line, ' '); !strings.HasPrefix(line, "#") {
			value, err := strconv.ParseFloat(line[cut+1:], 64)
			testkit.Must(r.t, err)
			series[line[:cut]] = value
		}
	}
	return series
}

// total adds up the series of a name whose labels have all of some texts.
func total(series map[string]float64, name string, labels ...string) (sum float64) {
	for id, value := range series {
		matches := strings.HasPrefix(id, name+"{")
		for _, label := range labels {
			matches = matches && strings.Contains(id, label)
		}
		if matches {
			sum += value
		}
	}
	return sum
}

var nodeCount = regexp.MustCompile(`Node count: (\d+)`)

func (r *rig) zooKeeperNodes() int {
	r.t.Helper()
	var match []string
	testkit.WaitFor(r.t, "ZooKeeper's figures", func() bool { match = nodeCount.FindStringSubmatch(r.ZooKeeper.Stats()); return match != nil })
	nodes, err := strconv.Atoi(match[1])
	testkit.Must(r.t, err)
	return nodes
}

// descriptors lists what a process has open. One that has ended has nothing.
func descriptors(pid int) (targets []string) {
	dir := fmt.Sprintf("/proc/%d/fd", pid)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if target, err := os.Readlink(filepath.Join(dir, entry.Name())); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}

// files gives the size of everything under a folder, by its path from there. It passes over what vanishes meanwhile.
func files(dir string) map[string]int64 {
	sizes := map[string]int64{}
	_ = filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil {
			sizes[strings.TrimPrefix(path, dir)] = info.Size()
		}
		return nil
	})
	return sizes
}
