package testkit

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rainband/tests/proctree"
)

// ShortSession is the setting for a test that waits for a daemon's session to end. A daemon still keeps its session
// through a stall of three seconds, since it pings every two and gives up on its connection after four.
const ShortSession = "storm.zookeeper.session.timeout: 6000"

// QuickFailover is the settings with which the tasks of a lost machine move soon.
const QuickFailover = ShortSession + "\nnimbus.supervisor.timeout.secs: 1"

// Cluster is a real ZooKeeper, a Nimbus and supervisors on free loopback ports, which last until the test ends.
type Cluster struct {
	ZooKeeper *ZooKeeper
	Nimbus    *Daemon
	// Supervisors is in the order in which they were added.
	Supervisors []*Daemon

	tb       testing.TB
	settings string
	// credential is the file that the first Nimbus made.
	credential string
}

// Daemon is a Nimbus or a supervisor, with a home folder of its own as if on another machine.
type Daemon struct {
	// Process is its present life.
	*Process
	// Machine is where it runs. A change to its Env holds from the next Start.
	Machine *Project
	// Port is that of its API. Slots is a supervisor's ports for workers.
	Port  int
	Slots []int

	cluster *Cluster
	command string
	lives   []*Process
}

// StartCluster starts ZooKeeper, a Nimbus, and supervisors with two slots each. Each setting is a line
// of storm.yaml for every daemon and client.
func StartCluster(tb testing.TB, supervisors int, settings ...string) *Cluster {
	tb.Helper()
	c := &Cluster{tb: tb, ZooKeeper: StartZooKeeper(tb)}
	port := FreePort(tb)
	c.settings = fmt.Sprintf("storm.zookeeper.servers: [%q]\nstorm.zookeeper.connection.timeout: %d\nnimbus.seeds: [\"127.0.0.1:%d\"]\n%s\n",
		c.ZooKeeper.Addr, Patience.Milliseconds(), port, strings.Join(settings, "\n"))
	c.Nimbus = c.newNimbus(port)
	c.Nimbus.Start()
	credential, err := os.ReadFile(credentialPath(c.Nimbus.Machine))
	Must(tb, err)
	c.credential = string(credential)
	for range supervisors {
		c.AddSupervisor(2)
	}
	return c
}

func credentialPath(p *Project) string { return filepath.Join(p.Home, ".rainband", "credential.pem") }

// Join gives a project's home folder the cluster's credential and settings, and any more, so that its commands reach the cluster.
func (c *Cluster) Join(p *Project, settings ...string) *Project {
	c.tb.Helper()
	write := func(path, content string) {
		Must(c.tb, os.MkdirAll(filepath.Dir(path), 0o700))
		Must(c.tb, os.WriteFile(path, []byte(content), 0o600))
	}
	write(filepath.Join(p.Home, ".storm", "storm.yaml"), c.settings+strings.Join(settings, "\n")+"\n")
	if c.credential != "" {
		write(credentialPath(p), c.credential)
	}
	return p
}

// NewNimbus prepares another Nimbus, for the caller to Start. It is not among the clients' seeds.
func (c *Cluster) NewNimbus() *Daemon { return c.newNimbus(FreePort(c.tb)) }

func (c *Cluster) newNimbus(port int) *Daemon {
	machine := c.Join(NewProject(c.tb, nil), fmt.Sprint("nimbus.port: ", port))
	return &Daemon{Machine: machine, Port: port, cluster: c, command: "nimbus"}
}

// NewSupervisor prepares a supervisor with settings of its own, for the caller to Start.
func (c *Cluster) NewSupervisor(slots int, settings ...string) *Daemon {
	d := &Daemon{Port: FreePort(c.tb), cluster: c, command: "supervisor"}
	var ports []string
	for i := range slots {
		d.Slots = append(d.Slots, FreePort(c.tb))
		ports = append(ports, strconv.Itoa(d.Slots[i]))
	}
	d.Machine = c.Join(NewProject(c.tb, nil), strings.Join(settings, "\n"),
		fmt.Sprint("supervisor.thrift.port: ", d.Port), "supervisor.slots.ports: ["+strings.Join(ports, ", ")+"]")
	c.Supervisors = append(c.Supervisors, d)
	return d
}

// AddSupervisor starts a supervisor with settings of its own, and waits until the first Nimbus, if that runs, knows of it.
func (c *Cluster) AddSupervisor(slots int, settings ...string) *Daemon {
	c.tb.Helper()
	d := c.NewSupervisor(slots, settings...)
	d.Start()
	d.WaitFor("Nimbus to list the supervisor", func() bool {
		return c.Nimbus.Exited() || strings.Contains(d.Machine.Run("status", "--json").Stdout, fmt.Sprintf(`:%d"`, d.Port))
	})
	return d
}

// SupervisorOf returns the supervisor that has a slot.
func (c *Cluster) SupervisorOf(slot int) *Daemon {
	return c.Supervisors[slices.IndexFunc(c.Supervisors, func(d *Daemon) bool { return slices.Contains(d.Slots, slot) })]
}

// StartDev starts a one-machine cluster, and waits until it has a leader and a supervisor.
func (p *Project) StartDev(flags ...string) *Process {
	p.tb.Helper()
	dev := p.Start(append([]string{"dev"}, flags...)...)
	dev.WaitForOutput("Nimbus is leading")
	dev.WaitForOutput("joined the cluster")
	return dev
}

var hasRole = regexp.MustCompile(`Nimbus is (leading|standing by)`)

// Start starts the daemon, for the first time or after its end, and waits until it takes part in the cluster.
// Without ZooKeeper, a supervisor only has to serve.
func (d *Daemon) Start(flags ...string) {
	d.Machine.tb.Helper()
	d.Process = d.Machine.Start(append([]string{d.command}, flags...)...)
	d.lives = append(d.lives, d.Process)
	switch {
	case d.command == "nimbus":
		d.WaitFor("Nimbus to lead or stand by", func() bool { return hasRole.MatchString(d.Stderr()) })
	case d.cluster.ZooKeeper.Exited():
		d.WaitForOutput("supervisor started")
	default:
		d.WaitForOutput("joined the cluster")
	}
}

// Dir returns a path in the daemon's own folder.
func (d *Daemon) Dir(elem ...string) string {
	return filepath.Join(append([]string{d.Machine.Home, ".rainband", "local", d.command}, elem...)...)
}

// Family returns the running processes that any life of the daemon started, directly or not.
func (d *Daemon) Family() (family []proctree.Info) {
	for _, life := range d.lives {
		family = append(family, life.Descendants()...)
	}
	return family
}

// Workers returns the ids of a supervisor's running worker processes, in ascending order.
func (d *Daemon) Workers() (pids []int) {
	locks, err := filepath.Glob(d.Dir("workers", "*", "lock"))
	Must(d.Machine.tb, err)
	family := d.Family()
	for _, lock := range locks {
		text, _ := os.ReadFile(lock) // the worker may have just been removed
		pid, _ := strconv.Atoi(string(text))
		if slices.ContainsFunc(family, func(member proctree.Info) bool { return member.PID == pid }) {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids
}

// Destroy kills the daemon and all that it ever started, as the loss of its machine would.
func (d *Daemon) Destroy() {
	for _, life := range d.lives {
		Must(d.Machine.tb, life.tree.Kill())
		<-life.exited
	}
}
