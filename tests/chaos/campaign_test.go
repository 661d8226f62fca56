package chaos

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"rainband/tests/chaos/checker"
	"rainband/tests/testkit"
)

const (
	// longestFault outlasts every timeout of a hasty lab, so that some faults are ridden out and others are acted on.
	longestFault = 7 * time.Second
	longestGap   = 1500 * time.Millisecond
	tick         = 50 * time.Millisecond
)

// campaign is rounds of overlapping faults. The seed fixes their kinds, timing and choices, but not what the cluster is
// doing at that instant.
type campaign struct {
	*lab
	random *rand.Rand
	// deck has the kinds that are yet to be dealt. Each comes once before any comes again.
	deck    []kind
	tallies map[*job]*tally
}

// tally is what one job has been through.
type tally struct {
	faults int
	kinds  map[string]int
	// recoveries has the time from each round's last healing until the job had caught up. alone has those of
	// rounds of one fault, by its kind.
	recoveries []time.Duration
	alone      map[string][]time.Duration
}

func (l *lab) newCampaign(seed uint64) *campaign {
	l.t.Logf("seed %d", seed)
	c := &campaign{lab: l, random: rand.New(rand.NewPCG(seed, 0)), tallies: map[*job]*tally{}}
	for _, j := range l.jobs {
		c.tallies[j] = &tally{kinds: map[string]int{}, alone: map[string][]time.Duration{}}
	}
	return c
}

func possibleKinds() []kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return k.needsNamespaces && !sandboxed })
}

func (c *campaign) deal(count int) (hand []kind) {
	for len(c.deck) < count {
		more := possibleKinds()
		c.random.Shuffle(len(more), func(i, j int) { more[i], more[j] = more[j], more[i] })
		c.deck = append(c.deck, more...)
	}
	hand, c.deck = c.deck[:count], c.deck[count:]
	return hand
}

// underChange begins half of the larger hands with a change. The cluster is whole then, so the faults meet it under way.
func (c *campaign) underChange(hand []kind) []kind {
	if len(hand) == 1 || c.random.IntN(2) == 0 {
		return hand
	}
	return append([]kind{[]kind{rebalancing, updating}[c.random.IntN(2)]}, hand...)
}

func (c *campaign) upTo(longest time.Duration) time.Duration {
	return time.Duration(c.random.Int64N(int64(longest)))
}

// fewestFaults is the count of the job that has had the fewest.
func (c *campaign) fewestFaults() int {
	return slices.MinFunc(slices.Collect(maps.Values(c.tallies)), func(a, b *tally) int { return a.faults - b.faults }).faults
}

// round injects some faults, heals each in its own time, and waits until every job has caught up.
func (c *campaign) round(hand []kind) {
	c.t.Helper()
	var faults, open []*fault
	for due := time.Now(); len(faults) < len(hand) || len(open) > 0; time.Sleep(tick) {
		if len(faults) < len(hand) && time.Now().After(due) {
			f := c.inject(hand[len(faults)])
			faults, open, due = append(faults, f), append(open, f), time.Now().Add(c.upTo(longestGap))
		}
		open = slices.DeleteFunc(open, c.healIfDue)
		c.tend()
	}
	recoveries := c.awaitRecovery()
	for _, f := range faults {
		f.awaitChanges()
		for _, j := range f.victims {
			tally := c.tallies[j]
			tally.faults++
			if tally.kinds[f.kind.name]++; len(hand) == 1 {
				tally.alone[f.kind.name] = append(tally.alone[f.kind.name], recoveries[j])
			}
		}
	}
}

func (c *campaign) inject(k kind) *fault {
	f := &fault{lab: c.lab, kind: k, random: rand.New(rand.NewPCG(c.random.Uint64(), 0)), ends: time.Now().Add(c.upTo(longestFault))}
	k.inject(f)
	c.note("%s: %s", k.name, strings.Join(f.targets, "; "))
	return f
}

func (c *campaign) healIfDue(f *fault) (healed bool) {
	if len(f.heals) == 0 && f.ripe == nil {
		return true
	}
	if time.Now().Before(f.ends) && (f.ripe == nil || !f.ripe()) {
		return false
	}
	f.heal()
	c.note("healed %s", f.kind.name)
	return true
}

func (c *campaign) awaitRecovery() map[*job]time.Duration {
	c.t.Helper()
	healed, wanted, recoveries := time.Now(), c.feeder.fed()+2, map[*job]time.Duration{}
	c.await("progress after healing", func() bool {
		for _, j := range c.jobs {
			if _, recovered := recoveries[j]; !recovered && j.whole() >= wanted {
				recoveries[j] = time.Since(healed)
				c.tallies[j].recoveries = append(c.tallies[j].recoveries, recoveries[j])
				c.note("%s caught up after %s", j.name, recoveries[j].Round(time.Millisecond))
			}
		}
		return len(recoveries) == len(c.jobs)
	})
	return recoveries
}

var crash = regexp.MustCompile(`(panic|fatal error): .*`)

// conclude ends the input and the jobs, and has everything checked.
func (l *lab) conclude() {
	l.t.Helper()
	l.feeder.stop()
	for _, j := range l.jobs {
		l.await(j.name+" to have every record", func() bool { return j.whole() >= l.feeder.fed() })
		j.kill()
	}
	l.await("no process to be left behind", func() bool { return len(l.strays()) == 0 })
	for _, j := range l.jobs {
		if err := j.verdict(); err != nil {
			l.t.Errorf("%s: %v", j.name, err)
		}
	}
	for _, d := range slices.Concat(l.nimbuses, l.supervisors) {
		if found := crash.FindString(d.log()); found != "" {
			l.t.Errorf("%s, or a worker of its, crashed: %s", d, found)
		}
	}
	leadership, err := checker.OneLeader(l.history())
	testkit.Must(l.t, err)
	l.t.Logf("ZooKeeper logged %d changes of leader, and %d writes that only a leader may make", leadership.Handovers, leadership.Writes)
}

func (l *lab) history() []checker.Transaction {
	var folders []string
	for _, h := range l.hosts {
		folders = append(folders, h.Path("zookeeper"))
	}
	history, err := checker.ReadHistory(folders...)
	testkit.Must(l.t, err)
	return history
}

func (c *campaign) report() {
	for _, j := range c.jobs {
		tally := c.tallies[j]
		var text strings.Builder
		fmt.Fprintf(&text, "%s: %d faults, %d records, %d lines repeated; recovery %s",
			j.name, tally.faults, c.feeder.fed(), j.output.Repeats(), spread(tally.recoveries))
		for _, k := range possibleKinds() {
			if fmt.Fprintf(&text, "\n%5d %s", tally.kinds[k.name], k.name); len(tally.alone[k.name]) > 0 {
				fmt.Fprint(&text, "; alone, recovery ", spread(tally.alone[k.name]))
			}
		}
		c.t.Log(text.String())
	}
}

func spread(times []time.Duration) string {
	sorted := slices.Sorted(slices.Values(times))
	at := func(percent int) float64 { return sorted[min(len(sorted)*percent/100, len(sorted)-1)].Seconds() }
	return fmt.Sprintf("in %d rounds: median %.1f s, 90%% %.1f s, longest %.1f s", len(sorted), at(50), at(90), at(100))
}
