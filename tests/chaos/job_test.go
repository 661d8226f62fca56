package chaos

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"rainband/tests/chaos/checker"
	"rainband/tests/proctree"
	"rainband/tests/testkit"
)

const (
	atLeastOnce = "at-least-once"
	exactlyOnce = "exactly-once"
	// Each spout's file gets a number this often.
	feedPause = 20 * time.Millisecond
)

// feeder appends 0, 1, 2 and so on to the spouts' two files, whatever becomes of the cluster.
type feeder struct {
	count atomic.Int64
	stop  func()
}

func startFeeder(t *testing.T, dir string) *feeder {
	t.Helper()
	var files []*os.File
	for _, name := range []string{"even.txt", "odd.txt"} {
		file, err := os.Create(filepath.Join(dir, name))
		testkit.Must(t, err)
		t.Cleanup(func() { testkit.Must(t, file.Close()) })
		files = append(files, file)
	}
	f, ticks, done := &feeder{}, time.NewTicker(feedPause), make(chan struct{})
	f.stop = sync.OnceFunc(func() { done <- struct{}{} })
	t.Cleanup(f.stop)
	go func() {
		for {
			select {
			case <-done:
				return
			case <-ticks.C:
			}
			for _, file := range files {
				if _, err := fmt.Fprintln(file, f.count.Add(1)-1); err != nil {
					t.Error(err)
				}
			}
		}
	}()
	return f
}

func (f *feeder) fed() int { return int(f.count.Load()) }

// job is one copy of the topology in testdata. Every job reads the same input.
type job struct {
	*testkit.Project
	lab             *lab
	name, guarantee string
	// flags goes with every submit and update.
	flags  []string
	output checker.Output
}

// newJob prepares a job, but does not submit it. store is "sqlite" or "postgres".
func (l *lab) newJob(name, guarantee, store string) *job {
	j := &job{Project: testkit.CopyProject(l.t, "testdata/numbers"), lab: l, name: name, guarantee: guarantee}
	j.Env = l.hub.Env
	j.edit("NAME", name, "GUARANTEE", guarantee, "FOLDER", l.shared.Dir, "STATE", fmt.Sprint(guarantee == exactlyOnce))
	if store == "postgres" {
		j.flags = []string{"-c", "rainband.store.url=" + strings.Replace(l.postgres.URL, "127.0.0.1", l.hub.address, 1)}
	}
	l.jobs = append(l.jobs, j)
	return j
}

func (j *job) edit(oldAndNew ...string) {
	j.Write("topology.yaml", strings.NewReplacer(oldAndNew...).Replace(j.Read("topology.yaml")))
}

// submit repeats the command if need be, since sessions this short also expire on a machine that is merely busy.
func (j *job) submit() {
	j.lab.t.Helper()
	j.lab.await(j.name+" to be accepted", func() bool {
		result := j.Run(append([]string{"submit", ".", "--detach"}, j.flags...)...)
		j.lab.note("submit %s: %s", j.name, strings.TrimSpace(result.Stderr))
		return result.Status == 0 || strings.Contains(result.Stderr, "already exists")
	})
}

func (j *job) kill() {
	j.lab.t.Helper()
	j.lab.await(j.name+" to be killed", func() bool {
		result := j.Run("kill", j.name)
		j.lab.note("kill %s: %s", j.name, strings.TrimSpace(result.Stderr))
		return result.Status == 0 || strings.Contains(result.Stderr, "there is no topology named")
	})
}

func (j *job) sinkPath() string { return filepath.Join(j.lab.sinkDisk.path, j.name+".jsonl") }

func (j *job) readOutput() error {
	content, err := os.ReadFile(j.sinkPath())
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return errors.Join(err, j.output.Read(content))
}

// whole returns how many records, from the first on, are in the sink.
func (j *job) whole() int {
	// A read that overlaps the mending of a torn line may see a mixture. Real damage is still there for the next.
	if j.readOutput() != nil {
		testkit.Must(j.lab.t, j.readOutput())
	}
	return j.output.Whole()
}

// awaitProgress waits until the sink has all the input so far, and a later record from each spout.
func (j *job) awaitProgress() {
	j.lab.t.Helper()
	wanted := j.lab.feeder.fed() + 2
	j.lab.await(j.name+" to catch up", func() bool { return j.whole() >= wanted })
}

// verdict is for a job that has been killed, after the feeder has stopped.
func (j *job) verdict() error {
	check := j.output.AtLeastOnce
	if j.guarantee == exactlyOnce {
		check = j.output.ExactlyOnce
	}
	return errors.Join(j.readOutput(), check(j.lab.feeder.fed()))
}

func (j *job) workers() []proctree.Info {
	return j.lab.processes(" worker-process "+j.lab.root(), "/workers/"+j.name+"-")
}

func (j *job) children() []proctree.Info { return j.lab.childrenOf(j.workers()) }

// childrenOf returns the spouts and bolts that workers run.
func (l *lab) childrenOf(workers []proctree.Info) []proctree.Info {
	return slices.DeleteFunc(l.processes(l.shared.Dir), func(child proctree.Info) bool {
		return !slices.ContainsFunc(workers, func(worker proctree.Info) bool { return worker.PID == child.Parent })
	})
}

// describe logs what the cluster says of a job, if the test has failed.
func (j *job) describe() {
	if j.lab.t.Failed() {
		status := j.Run("status", j.name)
		j.lab.t.Logf("%s has %d whole records of %d\n%s%s%s", j.name, j.output.Whole(), j.lab.feeder.fed(), status.Stdout, status.Stderr,
			j.Run("dead-letters", j.name).Stdout)
	}
}
