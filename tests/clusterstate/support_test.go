// Package clusterstate tests saved state and dead letters with real daemons, workers and stores.
package clusterstate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

func startCluster(t *testing.T, supervisors int, settings ...string) *testkit.Cluster {
	t.Helper()
	return testkit.StartCluster(t, supervisors, slices.Concat(settings, []string{"rainband.update.probation.secs: 0.5"})...)
}

// job is a topology named count on a cluster, with its input and the counts that must come of it.
type job struct {
	*testkit.Project
	t       *testing.T
	cluster *testkit.Cluster
	shared  *testkit.Project
	// flags goes with every submit and update.
	flags  []string
	random *rand.Rand
	want   map[string]int
}

// newLocalJob prepares the word count of testdata.
func newLocalJob(t *testing.T) *job {
	t.Helper()
	shared := testkit.NewProject(t, map[string]string{"in.txt": ""})
	return &job{
		Project: testkit.CopyProject(t, "testdata/count"), t: t, shared: shared, flags: []string{"--var", "shared=" + shared.Dir},
		random: rand.New(rand.NewPCG(1, 1)), want: map[string]int{},
	}
}

// newJob prepares it for a cluster, but does not submit it.
func newJob(t *testing.T, cluster *testkit.Cluster) *job {
	t.Helper()
	j := newLocalJob(t)
	j.cluster = cluster
	cluster.Join(j.Project)
	j.ExplainFailure("count")
	return j
}

func (j *job) usePostgres() *testkit.Postgres {
	server := testkit.StartPostgres(j.t)
	j.flags = append(j.flags, "-c", "rainband.store.url="+server.URL)
	return server
}

// onBothStores runs a test with SQLite and with PostgreSQL, each on a cluster of two machines.
func onBothStores(t *testing.T, test func(*testing.T, *job)) {
	t.Helper()
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			j := newJob(t, startCluster(t, 2))
			if kind == "postgres" {
				j.usePostgres()
			}
			test(t, j)
		})
	}
}

func (j *job) send(verb string, flags ...string) testkit.Result {
	j.t.Helper()
	return j.Run(slices.Concat([]string{verb, "."}, j.flags, flags)...)
}

func (j *job) edit(from, to string) {
	j.t.Helper()
	text := j.Read("topology.yaml")
	if !strings.Contains(text, from) {
		j.t.Fatalf("topology.yaml lacks %q", from)
	}
	j.Write("topology.yaml", strings.ReplaceAll(text, from, to))
}

func (j *job) appendInput(text string) { j.shared.Append("in.txt", text) }

// feed adds lines of random words to the input, and counts them.
func (j *job) feed(lines int) {
	j.t.Helper()
	var text strings.Builder
	for range lines {
		for range 5 {
			word := fmt.Sprint("w", j.random.IntN(200))
			j.want[word]++
			text.WriteString(word + " ")
		}
		text.WriteString("\n")
	}
	j.appendInput(text.String())
}

// state returns the committed counts, or nil if they cannot be read.
func (j *job) state(flags ...string) map[string]int {
	j.t.Helper()
	result := j.Run(append([]string{"state", "count", "count", "--json"}, flags...)...)
	if result.Status != 0 {
		return nil
	}
	counts := map[string]int{}
	for _, entry := range testkit.Records[struct {
		Key   string
		Value int
	}](j.t, result.Stdout) {
		counts[entry.Key] = entry.Value
	}
	return counts
}

func total(counts map[string]int) (sum int) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

// awaitState waits until as many words are committed as were fed, and checks each count.
func (j *job) awaitState(flags ...string) {
	j.t.Helper()
	var got map[string]int
	testkit.WaitFor(j.t, "every word to be committed", func() bool { got = j.state(flags...); return total(got) >= total(j.want) })
	if !maps.Equal(got, j.want) {
		j.t.Fatalf("the state is %v, want %v", got, j.want)
	}
}

// awaitExact also checks that the sink has each word's running counts, once each and in order.
func (j *job) awaitExact() {
	j.t.Helper()
	testkit.WaitFor(j.t, "every word to be written", func() bool { return strings.Count(j.shared.Read("out.jsonl"), "\n") >= total(j.want) })
	j.awaitState()
	got := map[string]int{}
	for _, record := range testkit.Records[struct {
		Word  string
		Count int
	}](j.t, j.shared.Read("out.jsonl")) {
		if got[record.Word]++; got[record.Word] != record.Count {
			j.t.Fatalf("line %d of %s has the count %d", got[record.Word], record.Word, record.Count)
		}
	}
	if !maps.Equal(got, j.want) {
		j.t.Fatalf("the sink has %v, want %v", got, j.want)
	}
}

// status is the part of `status --json` that these tests read.
type status struct {
	Status, Store, Problem string
	Ended                  bool
	Workers                []worker
	Components             []struct {
		ID    string
		Acked int
	}
}

func (s status) acked(id string) int {
	for _, component := range s.Components {
		if component.ID == id {
			return component.Acked
		}
	}
	return 0
}

type worker struct {
	State, Supervisor string
	Port, PID         int
	Tasks             []int
}

func (j *job) await(what string, condition func(status) bool) {
	j.t.Helper()
	testkit.AwaitStatus(j.Project, "count", what, condition)
}

// keeper returns the worker that writes to the store. Of the word count, that is the one with the first task of count.
func (j *job) keeper() (found worker) {
	j.t.Helper()
	j.await("the keeper to be ready", func(s status) bool {
		return slices.ContainsFunc(s.Workers, func(w worker) bool {
			found = w
			return slices.Contains(w.Tasks, 1) && w.State == "ready" && slices.Contains(j.cluster.SupervisorOf(w.Port).Workers(), w.PID)
		})
	})
	return found
}

// workers lists the worker processes that this test's supervisors have started.
func (j *job) workers() (pids []int) {
	for _, supervisor := range j.cluster.Supervisors {
		pids = append(pids, supervisor.Workers()...)
	}
	return pids
}

// children lists the processes of those workers that run a script.
func (j *job) children(script string) (pids []int) {
	for _, supervisor := range j.cluster.Supervisors {
		for _, member := range supervisor.Family() {
			if strings.HasSuffix(member.Command, script) {
				pids = append(pids, member.PID)
			}
		}
	}
	slices.Sort(pids)
	return slices.Compact(pids)
}

func (j *job) killWorkers() {
	j.t.Helper()
	for _, pid := range j.workers() {
		testkit.Must(j.t, syscall.Kill(pid, syscall.SIGKILL))
	}
}

func (j *job) awaitLog(text string) {
	j.t.Helper()
	testkit.WaitFor(j.t, "the log to say "+text, func() bool { return strings.Contains(j.Run("logs", "count").Stdout, text) })
}
