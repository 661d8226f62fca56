package connectors

import (
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

func TestABundledGlobAndASpoolSurviveAKilledWorker(t *testing.T) {
	r := newRig(t, "exactly-once", "use: http, with: {listen: ${port}, token: "+token+"}", `use: file, with: {path: "${out}"}`)
	r.add("topology.yaml", `  parts: {use: file, parallelism: 2, with: {path: "parts/*.txt"}}`)
	r.Write("topology.yaml", strings.Replace(r.Read("topology.yaml"), "[in]", "[in, parts]", 1))
	r.Write("parts/a.txt", numbered(1, 100))
	r.Write("parts/b.txt", numbered(101, 200))
	testkit.StartCluster(t, 1).Join(r.Project)
	r.MustRun("submit", ".", "--var", "out="+r.Path("out.jsonl"))
	post := func(body string) {
		testkit.WaitFor(t, "a 200", func() bool { return r.post(body, "Authorization", "Bearer "+token).status == 200 })
	}
	post(numbered(201, 300))

	var status struct{ Workers []struct{ PID int } }
	testkit.WaitFor(t, "the worker's process id", func() bool {
		shown := r.MustRun("status", "rig", "--json").Stdout
		if strings.Contains(shown, token) {
			t.Fatal("the status shows the token")
		}
		r.must(json.Unmarshal([]byte(shown), &status))
		return len(status.Workers) == 1 && status.Workers[0].PID > 0
	})
	post(numbered(301, 400))
	r.must(syscall.Kill(status.Workers[0].PID, syscall.SIGKILL))
	testkit.WaitFor(t, "the worker to be gone", func() bool { return syscall.Kill(status.Workers[0].PID, 0) != nil })
	post(numbered(401, 500))
	testkit.WaitFor(t, "all the output", func() bool { return r.savedCount() >= 500 })
	r.MustRun("kill", "rig")
	want := slices.Sorted(slices.Values(testkit.Lines(numbered(1, 500))))
	if got := slices.Sorted(slices.Values(r.saved())); !slices.Equal(got, want) {
		t.Errorf("got %d lines: %v", len(got), got)
	}
}
