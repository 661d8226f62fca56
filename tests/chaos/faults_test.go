package chaos

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"rainband/tests/proctree"
)

// kind is one way of doing harm.
type kind struct {
	name string
	// inject does nothing, and leaves the fault without victims, if it finds nothing to strike.
	inject          func(*fault)
	needsNamespaces bool
}

var (
	rebalancing = kind{name: "rebalance", inject: (*fault).rebalance}
	updating    = kind{name: "update", inject: (*fault).update}
)

var kinds = []kind{
	{name: "kill nimbus", inject: func(f *fault) { f.strike(f.leaderFirst(), 1, (*daemon).kill) }},
	{name: "freeze nimbus", inject: func(f *fault) { f.strike(f.leaderFirst(), 1, (*daemon).freeze) }},
	{name: "kill supervisor", inject: func(f *fault) { f.strike(shuffled(f, f.supervisors), 1, (*daemon).kill) }},
	{name: "freeze supervisor", inject: func(f *fault) { f.strike(shuffled(f, f.supervisors), 1, (*daemon).freeze) }},
	{name: "kill zookeeper", inject: func(f *fault) { f.strike(shuffled(f, f.zooKeepers), 1, (*daemon).kill) }},
	{name: "freeze zookeeper", inject: func(f *fault) { f.strike(shuffled(f, f.zooKeepers), 1, (*daemon).freeze) }},
	{name: "kill worker", inject: func(f *fault) { f.signalOnePerJob((*job).workers, syscall.SIGKILL) }},
	{name: "freeze worker", inject: func(f *fault) { f.signalOnePerJob((*job).workers, syscall.SIGSTOP) }},
	{name: "kill child", inject: func(f *fault) { f.signalOnePerJob((*job).children, syscall.SIGKILL) }},
	{name: "freeze child", inject: func(f *fault) { f.signalOnePerJob((*job).children, syscall.SIGSTOP) }},
	{name: "kill host", inject: func(f *fault) { f.strikeHost((*daemon).kill, syscall.SIGKILL) }},
	{name: "freeze host", inject: func(f *fault) { f.strikeHost((*daemon).freeze, syscall.SIGSTOP) }},
	{name: "kill or freeze postgres", inject: (*fault).strikePostgres},
	{name: "lose quorum", inject: (*fault).loseQuorum},
	{name: "expire session", inject: (*fault).expireSession},
	rebalancing, updating,
	{name: "isolate host", inject: func(f *fault) { f.isolate(pick(f, f.hosts)) }, needsNamespaces: true},
	{name: "part two hosts", inject: func(f *fault) { f.part(true) }, needsNamespaces: true},
	{name: "part one way", inject: func(f *fault) { f.part(false) }, needsNamespaces: true},
	{name: "part from zookeeper", inject: (*fault).partFromZooKeeper, needsNamespaces: true},
	{name: "lose packets", inject: (*fault).losePackets, needsNamespaces: true},
	{name: "fill host disk", inject: (*fault).fillHostDisk, needsNamespaces: true},
	{name: "fill sink disk", inject: func(f *fault) { f.hitAll("the sinks' disk", f.sinkDisk.fill()) }, needsNamespaces: true},
}

// fault is one injection.
type fault struct {
	*lab
	kind   kind
	random *rand.Rand
	// ends is when it is healed, unless ripe says so sooner.
	ends  time.Time
	ripe  func() bool
	heals []func()
	// targets says what was struck, and victims which jobs it counts for.
	targets []string
	victims []*job
	changes []*change
}

func pick[T any](f *fault, from []T) T { return from[f.random.IntN(len(from))] }

func shuffled[T any](f *fault, items []T) []T {
	items = slices.Clone(items)
	f.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func (f *fault) hitAll(target string, heals ...func()) {
	f.targets, f.victims, f.heals = append(f.targets, target), f.jobs, append(f.heals, heals...)
}

func (f *fault) heal() {
	for _, heal := range f.heals {
		heal()
	}
	f.heals = nil
}

// strike takes the first few daemons that are running and that no other fault has.
func (f *fault) strike(daemons []*daemon, count int, how func(*daemon) func()) (struck []*daemon) {
	for _, d := range daemons {
		if len(struck) < count && !d.struck && !d.Exited() {
			f.hitAll(d.String(), how(d))
			struck = append(struck, d)
		}
	}
	return struck
}

// leaderFirst puts the leading Nimbus first, three times in four.
func (f *fault) leaderFirst() []*daemon {
	nimbuses := slices.Clone(f.nimbuses)
	if nimbuses[0].leads() == (f.random.IntN(4) == 0) {
		slices.Reverse(nimbuses)
	}
	return nimbuses
}

func (f *fault) signal(target proctree.Info, signal syscall.Signal) (delivered bool) {
	process, err := os.FindProcess(target.PID)
	if err != nil || process.Signal(signal) != nil {
		return false
	}
	f.targets = append(f.targets, fmt.Sprint(target.PID, " ", strings.ReplaceAll(target.Command, f.root(), "")))
	if signal == syscall.SIGSTOP {
		f.heals = append(f.heals, func() { _ = process.Signal(syscall.SIGCONT) }) // It may have been killed for its silence.
	}
	return true
}

func (f *fault) signalOnePerJob(list func(*job) []proctree.Info, signal syscall.Signal) {
	for _, j := range f.jobs {
		if targets := list(j); len(targets) > 0 && f.signal(pick(f, targets), signal) {
			f.victims = append(f.victims, j)
		}
	}
}

func (f *fault) strikeHost(how func(*daemon) func(), signal syscall.Signal) {
	h := pick(f, f.hosts)
	f.strike(f.daemonsOn(h), len(f.daemons()), how)
	workers := f.processes(" worker-process " + h.disk.path)
	for _, process := range slices.Concat(workers, f.childrenOf(workers)) {
		f.signal(process, signal)
	}
}

func (f *fault) strikePostgres() {
	if f.postgresStruck {
		return
	}
	f.postgresStruck = true
	if f.random.IntN(2) == 0 {
		f.postgres.Kill()
		f.hitAll("postgres, killed", f.postgres.Start)
	} else {
		f.hitAll("postgres, frozen", f.postgres.Freeze())
	}
	f.heals = append(f.heals, func() { f.postgresStruck = false })
}

func (f *fault) loseQuorum() {
	f.strike(shuffled(f, f.zooKeepers), 2, pick(f, []func(*daemon) func(){(*daemon).kill, (*daemon).freeze}))
}

// expireSession freezes a daemon until ZooKeeper has dropped its session, and counts only if that is seen to happen.
func (f *fault) expireSession() {
	for _, d := range f.strike(pick(f, [][]*daemon{f.leaderFirst(), shuffled(f, f.supervisors)}), 1, (*daemon).freeze) {
		node := d.node()
		f.victims, f.ends = nil, time.Now().Add(2*longestFault)
		f.ripe = func() bool {
			dump := pick(f, f.zooKeepers).ask("dump", 100*time.Millisecond)
			if strings.Contains(dump, "Sessions with Ephemerals") && !strings.Contains(dump, node) {
				f.victims = f.jobs
			}
			return f.victims != nil
		}
	}
}

func (f *fault) isolate(h *host) {
	f.hitAll(h.name)
	for _, other := range append([]*host{f.hub}, f.hosts...) {
		if other != h {
			f.heals = append(f.heals, h.ignore(other), other.ignore(h))
		}
	}
}

func (f *fault) part(bothWays bool) {
	hosts := shuffled(f, f.hosts)
	f.hitAll(hosts[1].name+" to "+hosts[0].name, hosts[0].ignore(hosts[1]))
	if bothWays {
		f.hitAll("and back", hosts[1].ignore(hosts[0]))
	}
}

// partFromZooKeeper makes a host seem dead, while its workers still reach their peers, the store and the sinks.
func (f *fault) partFromZooKeeper() {
	h := pick(f, f.hosts)
	f.hitAll(h.name)
	for _, server := range f.zooKeepers {
		f.heals = append(f.heals, server.host.drop(fmt.Sprintf("ip saddr %s tcp dport %s", h.address, portOf(server.address))))
	}
}

func (f *fault) losePackets() {
	h, percent := pick(f, f.hosts), pick(f, []int{5, 20, 50})
	f.hitAll(fmt.Sprintf("%d%% to %s", percent, h.name), h.drop(fmt.Sprint(`iifname "eth0" numgen random mod 100 < `, percent)))
}

func (f *fault) fillHostDisk() {
	h := pick(f, f.hosts)
	f.hitAll(h.name, h.disk.fill())
}
