package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/grouping"
	"rainband/multilang/component"
)

// rig is a keeper of two spout tasks, 1 and 2, and two keyed bolt tasks, 3 and 4. It is also its store.
type rig struct {
	*Keeper
	t       *testing.T
	last    Saved
	entries []Entry
	// faults is returned by the next commits, and commits has every attempt.
	faults  []error
	commits []*Commit
	heard   map[int][]Notice
	reports int
}

func (r *rig) Begin(context.Context) (*Saved, error) { return &r.last, nil }

func (r *rig) Load(_ context.Context, _ string, each func(Entry)) error {
	for _, entry := range r.entries {
		each(entry)
	}
	return nil
}

func (r *rig) Commit(_ context.Context, commit *Commit) (err error) {
	if r.commits = append(r.commits, commit); len(r.faults) > 0 {
		err, r.faults = r.faults[0], r.faults[1:]
	}
	return err
}

func newRig(t *testing.T, last Saved) *rig {
	t.Helper()
	const text = `
spouts:
  a: {run: [a], outputs: [n], tasks: 2}
bolts:
  b: {run: [b], tasks: 2, state: true, inputs: [{from: a, fields: [n]}]}
`
	top, _, err := topology.Load("topology.yaml", []byte(text), topology.Options{Dir: t.TempDir(), Name: "rig"})
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{t: t, last: last, heard: map[int][]Notice{}}
	r.Keeper = &Keeper{
		Topology: top, Store: r, Interval: time.Hour, Report: func(error) { r.reports++ },
		Notify: func(task int, notice Notice) { r.heard[task] = append(r.heard[task], notice) },
	}
	if _, err := r.Keeper.Begin(t.Context()); err != nil {
		t.Fatal(err)
	}
	return r
}

// serve is one turn of Serve.
func (r *rig) serve(requests ...Request) {
	r.t.Helper()
	clear(r.heard)
	if err := r.handle(r.t.Context(), requests); err != nil {
		r.t.Fatal(err)
	}
	r.startRound()
}

// checkpoint sends a part for every task, of which the last is given.
func (r *rig) checkpoint(last *Part) {
	r.t.Helper()
	last.Task = Task{Component: "b", Index: 1, Count: 2}
	r.serve(position(1, 0), position(2, 0), Request{Task: 3, Part: &Part{Task: Task{Component: "b", Count: 2}}})
	if len(r.heard) > 0 {
		r.t.Errorf("before the last part, the tasks heard %v", r.heard)
	}
	r.serve(Request{Task: 4, Part: last})
}

func position(task int, solo uint64) Request {
	return Request{Task: task, Part: &Part{Solo: solo, Task: Task{Component: "a", Index: task - 1, Count: 2, Position: []byte("7")}}}
}

func (r *rig) wantHeard(task int, want ...Notice) {
	r.t.Helper()
	if !reflect.DeepEqual(r.heard[task], want) {
		r.t.Errorf("task %d heard %+v, want %+v", task, r.heard[task], want)
	}
}

var hurry = Request{Task: 3, Hurry: true}

func TestACheckpointIsCommittedWholeAndOnlyIfItChangesSomething(t *testing.T) {
	r := newRig(t, Saved{Sequence: 5})
	for range 2 {
		r.serve(hurry)
		r.wantHeard(1, Notice{Barrier: Periodic})
		r.checkpoint(&Part{})
		r.wantHeard(3, Notice{Committed: true, Sequence: 6})
	}
	if len(r.commits) != 1 || len(r.commits[0].Tasks) != 2 {
		t.Errorf("the commits are %+v", r.commits)
	}
}

func TestACommitIsRepeatedUnderItsOwnSequenceUnlessFenced(t *testing.T) {
	r := newRig(t, Saved{})
	r.faults = []error{errors.New("no answer"), nil, component.FatalError{Err: ErrFenced}}
	r.serve(position(1, 9))
	r.wantHeard(1, Notice{Saved: 9})
	if len(r.commits) != 2 || r.commits[1].Sequence != 1 || r.reports != 1 {
		t.Errorf("the commits are %+v, with %d reports", r.commits, r.reports)
	}
	if err := r.handle(t.Context(), []Request{position(2, 11)}); !errors.Is(err, ErrFenced) || r.heard[2] != nil {
		t.Errorf("a fenced commit gave %v, and its task heard %v", err, r.heard[2])
	}
}

func TestTheLastMarkerDependsOnHowTheSpoutsStopped(t *testing.T) {
	for _, c := range []struct {
		complete, emitted bool
		second, want      Marker
	}{{false, false, Final, Final}, {false, true, Suspend, Suspend}, {true, false, Final, Repeat}, {true, true, Final, Final}, {true, true, Suspend, Suspend}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			r := newRig(t, Saved{Complete: c.complete})
			r.serve(Request{Task: 3, Emitted: c.emitted}, Request{Task: 1, Stopped: Final})
			r.wantHeard(1)
			r.serve(Request{Task: 2, Stopped: c.second})
			r.wantHeard(1, Notice{Barrier: c.want})
			if r.checkpoint(&Part{}); r.commits[0].Complete != (c.want != Suspend) {
				t.Errorf("the commit is %+v", r.commits[0])
			}
			r.serve(hurry)
			r.wantHeard(1)
		})
	}
}

func TestAnUnsettledCheckpointIsCommittedOnlyWithTheNext(t *testing.T) {
	r := newRig(t, Saved{})
	r.serve(hurry)
	r.checkpoint(&Part{Unsettled: true, Output: []byte("x"), Entries: []Entry{{Key: "1", Value: []byte("1")}, {Key: "2", Value: []byte("1")}}})
	r.wantHeard(1, Notice{Postponed: true})
	r.serve(hurry)
	r.checkpoint(&Part{Output: []byte("y"), Entries: []Entry{{Key: "1"}}})
	r.wantHeard(1, Notice{Committed: true, Sequence: 1})
	want := []Entry{{Key: "2", Value: []byte("1")}, {Key: "1"}}
	if len(r.commits) != 1 || !reflect.DeepEqual(r.commits[0].Entries["b"], want) || string(r.commits[0].Outputs[0].Data) != "xy" {
		t.Errorf("the first of %d commits is %+v", len(r.commits), r.commits[0])
	}
}

func TestPostponedOutputIsBounded(t *testing.T) {
	r := newRig(t, Saved{})
	r.serve(hurry)
	huge := &Part{Unsettled: true, Output: make([]byte, maxPostponedBytes+1)}
	err := r.handle(t.Context(), []Request{position(1, 0), position(2, 0), {Task: 3, Part: &Part{}}, {Task: 4, Part: huge}})
	if !errors.Is(err, ErrOverdue) || len(r.commits) > 0 {
		t.Errorf("got %v after %d commits", err, len(r.commits))
	}
}

func TestOldPositionsStayUntilEveryNewTaskHasOne(t *testing.T) {
	r := newRig(t, Saved{Tasks: []Task{{Component: "a", Count: 1, Position: []byte("3")}}})
	r.serve(position(1, 9), Request{Task: 2, Load: true})
	if rows := r.heard[2][0].Restore.Tasks; len(r.commits) > 0 || len(rows) != 1 || rows[0].Count != 1 {
		t.Errorf("after %d commits, a task starts from %+v", len(r.commits), rows)
	}
	if r.serve(position(2, 11)); len(r.commits) != 1 || len(r.commits[0].Tasks) != 2 {
		t.Errorf("the commits are %+v", r.commits)
	}
}

func TestEntriesAndOutputsOfMoreTasksAreDealtToThoseThatAreLeft(t *testing.T) {
	r := newRig(t, Saved{Outputs: []Output{{Component: "b", Index: 0}, {Component: "b", Index: 2}, {Component: "b", Index: 3}}})
	owned := [2]int{}
	for n := range 50 {
		hash := grouping.Hash(fmt.Append(nil, n))
		r.entries = append(r.entries, Entry{Hash: hash})
		owned[grouping.Owner(hash, 2)]++
	}
	r.entries = append(r.entries, Entry{Shared: true})
	r.serve(Request{Task: 3, Load: true}, Request{Task: 4, Load: true})
	for index := range 2 {
		if got := r.heard[3+index][0].Restore; len(got.Entries) != owned[index]+1 || len(got.Outputs) != 2-index {
			t.Errorf("task %d got %d entries and %d outputs", index, len(got.Entries), len(got.Outputs))
		}
	}
}
