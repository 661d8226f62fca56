package observe_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// levelsOf runs log-level on daemons, and returns the role and level of each that it names.
func levelsOf(t *testing.T, client *testkit.Project, args ...string) string {
	t.Helper()
	var daemons []struct {
		Role string
		Log  struct{ Level string }
	}
	if err := json.Unmarshal([]byte(client.MustRun(slices.Concat([]string{"log-level", "--json", "--daemon"}, args)...).Stdout), &daemons); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(daemons)
}

func TestADaemonsLevelChangesAndASupervisorKnowsItsHealth(t *testing.T) {
	t.Parallel()
	port, cluster := testkit.FreePort(t), testkit.StartCluster(t, 0)
	supervisor := cluster.AddSupervisor(1, fmt.Sprint("rainband.supervisor.metrics.port: ", port))
	client := cluster.Join(testkit.NewProject(t, map[string]string{
		"in.txt":        "a\n",
		"topology.yaml": "name: job\nspouts:\n  lines: {use: file, with: {path: in.txt}}\nbolts:\n  print: {use: stdout, inputs: [lines]}\n",
	}))
	testkit.WaitFor(t, "Nimbus to see the supervisor", func() bool { return levelsOf(t, client, "all") == "[{nimbus {INFO}} {supervisor {INFO}}]" })
	equal(t, "the changed level", levelsOf(t, client, "supervisor", "warn"), "[{supervisor {WARN}}]")
	client.MustRun("log-level", "--daemon", "127.0.0.1").WantStdout("nimbus", "info", "supervisor", "warn")
	client.MustRun("submit", ".", "--name", "renamed", "-c", "topology.workers=1").WantStderr("renamed is running")
	equal(t, "a start is logged at warn", strings.Contains(supervisor.Stderr(), "started a worker"), false)
	client.MustRun("log-level", "--daemon", "supervisor", "error", "--for", "10ms")
	testkit.WaitFor(t, "the level to lapse", func() bool { return levelsOf(t, client, "supervisor") == "[{supervisor {INFO}}]" })
	client.MustRun("kill", "renamed")
	supervisor.WaitForOutput("stopping a worker")
	client.Run("log-level", "--daemon", "nobody", "warn").WantStatus(1).WantStderr("no daemon has")
	client.Run("log-level", "--daemon", "all", "split=warn").WantStatus(2).WantStderr("no components")

	token, base := strings.TrimSpace(client.MustRun("ui", "--token").Stdout), fmt.Sprint("http://127.0.0.1:", port)
	statusOf := func(path, token string) int {
		status, _ := testkit.Request(t, "GET", base+path, token, "")
		return status
	}
	for _, path := range []string{"/", "/metrics", "/healthz", "/debug/goroutines"} {
		equal(t, path+" with a wrong token", statusOf(path, "wrong"), http.StatusUnauthorized)
	}
	testkit.WaitFor(t, "the supervisor to be ready", func() bool { return statusOf("/readyz", token) == http.StatusOK })
	cluster.ZooKeeper.Kill()
	testkit.WaitFor(t, "it to miss ZooKeeper", func() bool { return statusOf("/readyz", token) == http.StatusServiceUnavailable })
	equal(t, "/healthz without ZooKeeper", statusOf("/healthz", token), http.StatusOK)
}
