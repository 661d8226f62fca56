package chaos

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"rainband/tests/testkit"
)

// change is a rebalance or an update. It counts as a fault only if Nimbus takes it on.
type change struct {
	// Process is the latest attempt.
	*testkit.Process
	job     *job
	args    []string
	started time.Time
}

var takenOn = regexp.MustCompile(`(draining|stopping|starting) version \d|is (rebalanced|updated)|was accepted`)

func (c *change) accepted() bool { return takenOn.MatchString(c.Stderr()) }

// ask starts a change. Other faults often keep Nimbus from taking it, so it is repeated for a while.
func (f *fault) ask(j *job, args ...string) {
	// A drain of no length stops the workers with records in flight.
	args = append(args, pick(f, [][]string{nil, {"-w", "0"}, {"-w", "2"}})...)
	f.changes, f.targets = append(f.changes, &change{j.Start(args...), j, args, time.Now()}), append(f.targets, strings.Join(args, " "))
	f.ends, f.ripe = time.Now().Add(2*longestFault), f.repeatChanges
}

func (f *fault) repeatChanges() (allAccepted bool) {
	allAccepted = true
	for _, c := range f.changes {
		if exited := c.Exited(); !c.accepted() {
			if allAccepted = false; exited && time.Since(c.started) > time.Second {
				c.Process, c.started = c.job.Start(c.args...), time.Now()
			}
		}
	}
	return allAccepted
}

// awaitChanges allows a command to fail, but not to hang.
func (f *fault) awaitChanges() {
	f.t.Helper()
	for _, c := range f.changes {
		what := "the " + f.kind.name + " of " + c.job.name
		f.await(what+" to return", c.Exited)
		result := c.Wait()
		f.note("%s returned %d after %s: %q", what, result.Status, result.Elapsed.Round(time.Millisecond), result.Stderr)
		if result.Status != 0 && result.Status != 1 {
			f.t.Errorf("%s exited with %d: %s", what, result.Status, result.Stderr)
		}
		if c.accepted() {
			f.victims = append(f.victims, c.job)
		}
	}
}

func (f *fault) rebalance() {
	for _, j := range f.jobs {
		f.ask(j, "rebalance", j.name, "-n", strconv.Itoa(1+f.random.IntN(4)), "-e", fmt.Sprint("count=", 1+f.random.IntN(2)))
	}
}

// update sends a new bundle, with other numbers of tasks for the bolt with state and for the sink.
func (f *fault) update() {
	for _, j := range f.jobs {
		folder := testkit.CopyProject(f.t, j.Dir)
		folder.Write("version.txt", fmt.Sprint(f.random.Uint64()))
		tasks := func(before string) []string {
			return []string{before, fmt.Sprintf("    tasks: %d\n%s", 2+f.random.IntN(2), before)}
		}
		edit := strings.NewReplacer(append(tasks("    state:"), tasks("    inputs: [count]")...)...)
		folder.Write("topology.yaml", edit.Replace(j.Read("topology.yaml")))
		f.ask(j, append([]string{"update", folder.Dir}, j.flags...)...)
	}
}
