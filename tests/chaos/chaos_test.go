package chaos

import (
	"errors"
	"strings"
	"testing"
	"time"

	"rainband/tests/chaos/checker"
	"rainband/tests/testkit"
)

// hasty has frozen workers and children replaced within the length of a fault. On a busy machine it also has healthy ones
// replaced, so it is for the long run alone.
var hasty = []string{"supervisor.worker.timeout.secs: 4", "topology.message.timeout.secs: 5", "supervisor.worker.shutdown.sleep.secs: 1"}

// TestFaultsLoseNothing runs a topology of each guarantee through one fault of every kind, or with RAINBAND_FAULTS through
// that many, in rounds of up to RAINBAND_OVERLAP. Odd seeds keep the state in PostgreSQL, and even ones in SQLite.
func TestFaultsLoseNothing(t *testing.T) {
	t.Parallel()
	seed, faults := testkit.NumberFromEnv(t, "RAINBAND_SEED", 1), testkit.NumberFromEnv(t, "RAINBAND_FAULTS", 0)
	var settings []string
	if faults > 0 {
		settings = hasty
	}
	l, stores := startLab(t, settings...), []string{"sqlite", "postgres"}
	l.newJob(atLeastOnce, atLeastOnce, stores[(seed+1)%2]).submit()
	l.newJob(exactlyOnce, exactlyOnce, stores[seed%2]).submit()
	for _, j := range l.jobs {
		defer j.describe()
		j.awaitProgress()
	}
	c := l.newCampaign(uint64(seed))
	if stores[seed%2] == "postgres" { // With SQLite, the state waits for its host.
		l.carryOnWithoutTheLeadersHost()
	}
	if faults == 0 {
		c.round(append([]kind{rebalancing}, c.deal(len(possibleKinds()))...))
	}
	for overlap := testkit.NumberFromEnv(t, "RAINBAND_OVERLAP", 12); c.fewestFaults() < faults; {
		c.round(c.underChange(c.deal(overlap - c.random.IntN(overlap*3/4+1))))
		t.Logf("%d of %d faults", c.fewestFaults(), faults)
	}
	l.conclude()
	c.report()
}

// carryOnWithoutTheLeadersHost wants progress, and a change, while a host is cut off and its old workers still run.
// On loopback it loses its daemons instead, so those workers can even reach the store.
func (l *lab) carryOnWithoutTheLeadersHost() {
	l.t.Helper()
	f, lost := &fault{lab: l}, l.nimbuses[0].host
	if l.nimbuses[1].leads() {
		lost = l.nimbuses[1].host
	}
	if sandboxed {
		f.isolate(lost)
	} else {
		f.strike(l.daemonsOn(lost), len(l.daemons()), (*daemon).kill)
	}
	l.note("lost %s", lost.name)
	began := time.Now()
	for _, j := range l.jobs {
		j.awaitProgress()
	}
	l.t.Logf("without %s, both topologies had caught up after %.1f s", lost.name, time.Since(began).Seconds())
	for _, j := range l.jobs {
		l.await(j.name+" to be updated", func() bool { return j.Run(append([]string{"update", ".", "-w", "1"}, j.flags...)...).Status == 0 })
		j.awaitProgress()
	}
	stale := l.processes(" worker-process " + lost.disk.path)
	f.heal()
	for _, worker := range stale {
		l.await("a replaced worker to be stopped", func() bool { return len(l.processes(worker.Command)) == 0 })
	}
}

func TestTheCheckerCatchesBrokenAckingAndASecondLeader(t *testing.T) {
	t.Parallel()
	l := startLab(t)
	j := l.newJob("leaky", atLeastOnce, "sqlite")
	defer j.describe()
	j.edit("relay.js", "leak.js")
	j.submit()
	l.await("some input", func() bool { return l.feeder.fed() > 110 })
	l.feeder.stop()
	l.await("all that is not dropped", func() bool {
		j.whole()
		for n := range l.feeder.fed() {
			if n%100 != 7 && !j.output.Has(n) {
				return false
			}
		}
		return true
	})
	if len(l.strays()) == 0 {
		t.Error("running workers would not have been noticed as left behind")
	}
	j.kill()
	if err := j.verdict(); !errors.Is(err, checker.ErrLost) || !strings.Contains(err.Error(), "starting with [7 107") {
		t.Errorf("the verdict on a bolt that acks and drops is: %v", err)
	}

	history := l.history()
	_, err := checker.OneLeader(history)
	testkit.Must(t, err)
	for i := range history {
		if strings.Contains(strings.Join(history[i].Written, " "), "/assignments/") {
			history[i].Session = ^history[i].Session // The next number may be a later session of the leader.
		}
	}
	if _, err := checker.OneLeader(history); !errors.Is(err, checker.ErrTwoLeaders) {
		t.Errorf("the verdict on assignments from another session is: %v", err)
	}
}
