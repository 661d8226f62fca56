package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"rainband/daemon/internal/cluster"
)

// giveUpAfter is how many failures of one worker show that a start is not merely unlucky.
const giveUpAfter = 2

// Facts is what the rest of the cluster looks like.
type Facts struct {
	Now   time.Time
	Beats map[string]*cluster.Beat
	// Gone says whether a supervisor has been absent for so long that its workers count as dead.
	Gone func(supervisor string) bool
	// Leading is when this Nimbus began to lead. No wait counts from before then.
	Leading time.Time
	Limits
}

// Limits bounds the waits of a start.
type Limits struct {
	// Launch is for workers to get ready, and Placement for a new version to get slots.
	Launch, Placement time.Duration
	// Probation is how long a new version must stay ready.
	Probation time.Duration
}

// Advance takes the step that the facts call for, if any. due is when time alone may call for one, or zero.
func (s State) Advance(facts Facts) (next State, due time.Time) {
	switch s.Assignment.Phase {
	case cluster.Starting:
		return s.advanceStart(facts)
	case cluster.Running, cluster.Draining:
		if fatal := s.survey(facts).fatal; fatal != "" {
			return s.fail(fatal), time.Time{}
		}
	case cluster.Stopping:
		if s.Topology.Change != nil && s.survey(facts).stopped {
			return s.afterStop(facts.Now), time.Time{}
		}
	}
	return s, time.Time{}
}

// survey sums up the beats of a generation.
type survey struct {
	ready, stopped, totals bool
	failures               int
	// The problem of a worker that has failed for good, of one that keeps failing, and of one that is not ready.
	fatal, repeated, pending string
}

func (s State) survey(facts Facts) survey {
	sum := survey{ready: len(s.Assignment.Workers) > 0 && len(s.Waiting) == 0, stopped: true}
	for _, w := range s.Assignment.Workers {
		beat := cmp.Or(facts.Beats[w.ID], &cluster.Beat{})
		problem := func() string {
			return fmt.Sprintf("on %s:%d, %s", w.Host, w.Port, cmp.Or(beat.Problem, "the worker is not ready"))
		}
		sum.failures += beat.Failures
		sum.totals = sum.totals || beat.KeepsTotals != ""
		if beat.State != cluster.WorkerReady {
			sum.ready, sum.pending = false, problem()
		}
		if beat.State == cluster.WorkerFailed {
			sum.fatal = problem()
		} else if beat.State != cluster.WorkerStopped && !facts.Gone(w.Supervisor) {
			sum.stopped = false
		}
		if beat.Failures >= giveUpAfter {
			sum.repeated = problem()
		}
	}
	return sum
}

// Movable says that Nimbus may spread the topology unprompted: it runs, with every worker ready and no change
// in progress, and no bolt would give out partial totals on being drained.
func (s State) Movable(facts Facts) bool {
	sum := s.survey(facts)
	return s.Assignment.Phase == cluster.Running && s.Topology.Change == nil && sum.ready && !sum.totals
}

func (s State) advanceStart(facts Facts) (State, time.Time) {
	sum, change := s.survey(facts), s.change()
	switch {
	case sum.fatal != "":
		return s.fail(sum.fatal), time.Time{}
	case sum.repeated != "" && s.Topology.Change != nil:
		return s.giveUp(sum.repeated), time.Time{}
	case sum.ready:
		return s.afterProbation(facts, sum.failures)
	}
	s.steady.since = time.Time{}
	limit, problem := facts.Launch, fmt.Sprintf("after %s (nimbus.task.launch.secs), %s", facts.Launch, sum.pending)
	if len(s.Waiting) > 0 {
		limit, problem = facts.Placement, s.Waiting[0].Component+" cannot be placed: "+s.Waiting[0].Reason
	}
	if s.Topology.Change == nil || len(s.Waiting) > 0 && change.Fallback == nil {
		return s, time.Time{}
	}
	deadline := slices.MaxFunc([]time.Time{s.Topology.Started, facts.Leading}, time.Time.Compare).Add(limit)
	if facts.Now.Before(deadline) {
		return s, deadline
	}
	return s.giveUp(problem), time.Time{}
}

// afterProbation lets a ready generation run. A new version must first stay up for a while, since a
// child may answer the handshake and then crash as it initialises.
func (s State) afterProbation(facts Facts, failures int) (State, time.Time) {
	if s.change().Kind == cluster.Update && !s.Topology.Proven {
		if s.steady.since.IsZero() || s.steady.failures != failures {
			s.steady.since, s.steady.failures = facts.Now, failures
		}
		if end := s.steady.since.Add(facts.Probation); facts.Now.Before(end) {
			return s, end
		}
	}
	s = s.settleIn()
	s.Assignment.Phase, s.Topology.Proven = cluster.Running, true
	problem := s.change().Error
	if problem != "" {
		problem = fmt.Sprintf("%s\nVersion %d is running again.", problem, s.Assignment.Version.Number)
	}
	return s.conclude(problem), time.Time{}
}

// giveUp deals with a start that keeps failing. A version that has run before, and has no fallback,
// is left to keep trying: what it needs may come back.
func (s State) giveUp(problem string) State {
	change := s.change()
	if !s.Topology.Proven || change.Fallback != nil {
		return s.fail(problem)
	}
	retrying := fmt.Sprintf("Version %d does not start again, and keeps trying: %s", s.Assignment.Version.Number, problem)
	if change.Error != "" {
		retrying = change.Error + "\n" + retrying
	}
	return s.conclude(retrying)
}

// fail stops a generation that cannot go on.
func (s State) fail(problem string) State {
	change, starting := s.change(), s.Assignment.Phase == cluster.Starting
	switch {
	case s.Assignment.Phase == cluster.Draining:
		change.Note = fmt.Sprintf("%s failed as it drained: %s", s.Name(), problem)
	case starting && change.Fallback != nil:
		change.Next, change.Fallback = change.Fallback, nil
		change.Error = fmt.Sprintf("version %d of %s did not start: %s", s.Assignment.Version.Number, s.Name(), problem)
	case starting:
		change.Kind, change.Error = cluster.Fail, fmt.Sprintf("%s did not start: %s", s.Name(), problem)
	default:
		change.Kind, change.Error = cluster.Fail, fmt.Sprintf("%s failed: %s", s.Name(), problem)
	}
	s.Topology.Change, s.Assignment.Phase = &change, cluster.Stopping
	return s
}

// afterStop follows a generation whose workers are all gone with the next, or with none.
func (s State) afterStop(now time.Time) State {
	change := s.change()
	s.former, s.Assignment.Workers = s.Assignment.Workers, nil
	switch {
	case change.Kind == cluster.Kill:
		s.Removed = true
		return s.conclude("")
	case change.Next == nil:
		s.Topology.Failure, s.Topology.Proven = change.Error, false
		return s.conclude(change.Error)
	}
	goingBack := change.Error != ""
	s.Topology.Proven = goingBack || s.Topology.Proven && change.Next.Number == s.Assignment.Version.Number
	s.Assignment.Version, change.Next = *change.Next, nil
	s.Assignment.Generation++
	s.Assignment.Phase, s.Topology.Started, s.Topology.Change = cluster.Starting, now, &change
	s.steady.since = time.Time{}
	return s
}

// conclude ends the change in progress, if there is one. Pins that only another version needed go with it.
func (s State) conclude(problem string) State {
	if change := s.Topology.Change; change != nil {
		s.Topology.Outcome, s.Topology.Change = cluster.Outcome{ID: change.ID, Error: problem, Note: change.Note}, nil
	}
	s.Topology.Pins = maps.Clone(s.Topology.Pins)
	maps.DeleteFunc(s.Topology.Pins, func(key string, _ map[int]string) bool { return !s.usesPins(key) })
	return s
}
