package chaos

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"rainband/tests/proctree"
	"rainband/tests/testkit"
)

// quickFailover makes a lost daemon's work move within the length of a fault.
const quickFailover = `storm.zookeeper.session.timeout: 3000
nimbus.supervisor.timeout.secs: 1
rainband.peer.timeout.secs: 2
rainband.update.probation.secs: 0.3
rainband.log.max.bytes: 1000000
ui.port: 0
`

// lab is three hosts, each with a ZooKeeper server and a supervisor, and two of them with a Nimbus. Its methods belong to
// the test's goroutine.
type lab struct {
	t                                 *testing.T
	hub                               *host
	hosts                             []*host
	zooKeepers, nimbuses, supervisors []*daemon
	postgres                          *testkit.Postgres
	postgresStruck                    bool
	// shared is a folder that every host sees. The input is in it, and the sinks' disk under it.
	shared   *testkit.Project
	sinkDisk *disk
	feeder   *feeder
	jobs     []*job
	journal  strings.Builder
}

// startLab returns once every supervisor has joined. Each setting is a line of storm.yaml.
func startLab(t *testing.T, settings ...string) *lab {
	t.Helper()
	l := &lab{t: t, shared: testkit.NewProject(t, nil)}
	l.hub, l.hosts = newHosts(t)
	l.sinkDisk = newDisk(t, l.shared.Path("out"), 128)
	t.Cleanup(l.killStrays)
	t.Cleanup(l.saveEvidence)
	l.startZooKeepers()
	l.startPostgres()
	l.await("ZooKeeper to serve", func() bool { return strings.Contains(l.zooKeepers[0].ask("srvr", 5*time.Second), "Mode:") })
	l.configure(quickFailover + strings.Join(settings, "\n"))
	l.startRainband()
	l.feeder = startFeeder(t, l.shared.Dir)
	return l
}

func (l *lab) newAddress(h *host) string {
	return net.JoinHostPort(h.address, strconv.Itoa(testkit.FreePort(l.t)))
}

func portOf(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }

func (l *lab) startZooKeepers() {
	var ensemble strings.Builder
	ensemble.WriteString("tickTime=250\ninitLimit=40\nsyncLimit=12\nmaxSessionTimeout=20000\nmaxClientCnxns=0\nadmin.enableServer=false\n" +
		"4lw.commands.whitelist=srvr,dump\nforceSync=no\npreAllocSize=256\ncnxTimeout=1000\n")
	for i, h := range l.hosts {
		fmt.Fprintf(&ensemble, "server.%d=%s:%d\n", i+1, l.newAddress(h), testkit.FreePort(l.t))
	}
	for i, h := range l.hosts {
		server := &daemon{kind: "zookeeper", host: h, address: l.newAddress(h), command: append(testkit.EnsembleJava(l.t),
			"-Dzookeeper.fastleader.maxNotificationInterval=1000", "org.apache.zookeeper.server.quorum.QuorumPeerMain", "zoo.cfg")}
		h.Write("zookeeper/myid", strconv.Itoa(i+1))
		h.Write("zoo.cfg", fmt.Sprintf("%sdataDir=%s\nclientPortAddress=%s\nclientPort=%s\n",
			ensemble.String(), h.Path("zookeeper"), h.address, portOf(server.address)))
		server.start()
		l.zooKeepers = append(l.zooKeepers, server)
	}
}

func (l *lab) startPostgres() {
	rules, err := os.CreateTemp("", "rainband-hba") // The server's user cannot enter the test's folder.
	testkit.Must(l.t, err)
	l.t.Cleanup(func() { testkit.Must(l.t, os.Remove(rules.Name())) })
	_, err = rules.WriteString("host all all samenet scram-sha-256\n")
	testkit.Must(l.t, err)
	testkit.Must(l.t, rules.Chmod(0o644))
	testkit.Must(l.t, rules.Close())
	l.postgres = testkit.StartPostgres(l.t, "listen_addresses="+l.hub.address, "hba_file="+rules.Name())
}

func addresses(daemons []*daemon) string {
	var quoted []string
	for _, d := range daemons {
		quoted = append(quoted, strconv.Quote(d.address))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func (l *lab) configure(settings string) {
	newDaemon := func(kind string, h *host, portKey string) *daemon {
		address := l.newAddress(h)
		return &daemon{kind: kind, host: h, address: address, command: []string{testkit.Binary(l.t), kind, "-c", portKey + "=" + portOf(address)}}
	}
	for _, h := range l.hosts[:2] {
		l.nimbuses = append(l.nimbuses, newDaemon("nimbus", h, "nimbus.port"))
	}
	settings += fmt.Sprintf("\nstorm.zookeeper.servers: %s\nnimbus.seeds: %s\nrainband.credential.file: %q\n",
		addresses(l.zooKeepers), addresses(l.nimbuses), l.shared.Path("credential.pem"))
	l.hub.Write("../home/.storm/storm.yaml", settings)
	// A version manager's shim would take longer to start than the rest of a worker.
	python, err := exec.Command(testkit.Program(l.t, "python3"), "-c", "import sys; print(sys.executable)").Output()
	testkit.Must(l.t, err)
	for _, h := range l.hosts {
		h.PrependPath(filepath.Dir(string(python)))
		h.Write("../home/.storm/storm.yaml", fmt.Sprintf("%srainband.listen.address: %s\nsupervisor.slots.ports: [%d, %d, %d]\n",
			settings, h.address, testkit.FreePort(l.t), testkit.FreePort(l.t), testkit.FreePort(l.t)))
		l.supervisors = append(l.supervisors, newDaemon("supervisor", h, "supervisor.thrift.port"))
	}
}

func (l *lab) startRainband() {
	first, others := l.nimbuses[0], slices.Concat(l.nimbuses[1:], l.supervisors)
	first.start()
	l.await("a leader, and with it the credential", first.leads)
	for _, d := range others {
		d.start()
	}
	for _, d := range others {
		l.await(d.String()+" to join", func() bool {
			return strings.Contains(d.log(), "joined the cluster") || strings.Contains(d.log(), "Nimbus is standing by") || d.leads()
		})
	}
}

func (l *lab) daemons() []*daemon { return slices.Concat(l.zooKeepers, l.nimbuses, l.supervisors) }

func (l *lab) daemonsOn(h *host) []*daemon {
	return slices.DeleteFunc(l.daemons(), func(d *daemon) bool { return d.host != h })
}

// tend restarts daemons that have given up, as systemd would. One does if it starts without ZooKeeper or disk space.
func (l *lab) tend() {
	for _, d := range l.daemons() {
		if d.Process != nil && !d.struck && d.Exited() && time.Since(d.started) > time.Second {
			l.note("restarting %s, which ended by itself", d)
			d.start()
		}
	}
}

func (l *lab) await(what string, condition func() bool) {
	l.t.Helper()
	testkit.WaitFor(l.t, what, func() bool {
		l.tend()
		return condition()
	})
}

func (l *lab) note(format string, args ...any) {
	fmt.Fprintf(&l.journal, "%s %s\n", time.Now().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}

// processes returns the running processes whose command line has all the texts.
func (l *lab) processes(texts ...string) []proctree.Info {
	all, err := proctree.List()
	testkit.Must(l.t, err)
	return slices.DeleteFunc(all, func(p proctree.Info) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(p.Command, text) })
	})
}

// root is the test's own folder. It is on the command line of every worker and child.
func (l *lab) root() string { return filepath.Dir(filepath.Dir(l.shared.Dir)) + "/" }

// strays returns all that supervisors have started, directly or not, and that still runs.
func (l *lab) strays() []proctree.Info {
	found := l.processes(l.root())
	for _, supervisor := range l.supervisors {
		for _, life := range supervisor.lives {
			found = append(found, life.Descendants()...)
		}
	}
	return found
}

// killStrays ends a worker that was orphaned before its supervisor's process tree had seen it.
func (l *lab) killStrays() {
	testkit.WaitFor(l.t, "the lab's processes to end", func() bool {
		strays := l.strays()
		for _, stray := range strays {
			_ = syscall.Kill(stray.PID, syscall.SIGKILL) // It may have just ended.
		}
		return len(strays) == 0
	})
}

// saveEvidence keeps the journal, the logs and the output of a run that has failed, or with RAINBAND_EVIDENCE of any.
func (l *lab) saveEvidence() {
	if !l.t.Failed() && os.Getenv("RAINBAND_EVIDENCE") == "" {
		return
	}
	dir, err := os.MkdirTemp("", "rainband-chaos")
	testkit.Must(l.t, err)
	journal := testkit.Lines(l.journal.String())
	l.t.Logf("the logs and output are in %s, and the journal ends with:\n%s", dir, strings.Join(journal[max(len(journal)-60, 0):], "\n"))
	testkit.Must(l.t, os.WriteFile(filepath.Join(dir, "journal.txt"), []byte(l.journal.String()), 0o600))
	for _, d := range l.daemons() {
		testkit.Must(l.t, os.WriteFile(filepath.Join(dir, d.host.name+"-"+d.kind+".log"), []byte(d.log()), 0o600))
	}
	for _, h := range l.hosts {
		_ = os.CopyFS(filepath.Join(dir, h.name+"-zookeeper"), os.DirFS(h.Path("zookeeper")))                 // Its files come and go.
		_ = os.CopyFS(filepath.Join(dir, h.name), os.DirFS(filepath.Join(h.disk.path, "supervisor", "logs"))) // It may have had no worker.
	}
	testkit.Must(l.t, os.CopyFS(filepath.Join(dir, "out"), os.DirFS(l.sinkDisk.path)))
}
