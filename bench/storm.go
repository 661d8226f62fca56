package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rainband/tests/testkit"
)

// stormCluster is Apache Storm's own Nimbus and Supervisor, on a real ZooKeeper.
type stormCluster struct {
	t *trial
	// home is laid out like a release of Storm.
	home               *testkit.Project
	nimbus, supervisor *testkit.Process
}

func stormVersion() string {
	jars, _ := filepath.Glob(testkit.Path(".tools", "storm", "lib", "storm-client-*.jar")) // The pattern is valid.
	return find(`storm-client-([\d.]+)\.jar`, strings.Join(jars, " "))
}

// borrowStorm lends a trial the cluster that all share. One on which something has failed is replaced.
func (b *bench) borrowStorm(t *trial) *stormCluster {
	if b.storm == nil {
		// Storm would leave a new topology waiting for up to thirteen seconds, and an old one running for three.
		const prompt = "nimbus.monitor.freq.secs: 1\nsupervisor.monitor.frequency.secs: 1\nsupervisor.worker.shutdown.sleep.secs: 1\n"
		owner, err := b.newTrial()
		t.check(err)
		if untilFatal(func() { b.storm = startStorm(owner, prompt) }); owner.Failed() {
			t.Fatal(owner.end())
		}
	}
	owner := b.storm.t
	t.Cleanup(func() {
		if owner.err = cmp.Or(t.err, owner.err); owner.Failed() {
			t.err = owner.err
			b.stopStorm()
		}
	})
	return b.storm
}

func (b *bench) stopStorm() {
	if b.storm != nil {
		_ = b.storm.t.end() // A failure has been logged, and laid on the contestant that met it.
		b.storm = nil
	}
}

// startStorm returns once the supervisor is ready for a topology. settings are added to storm.yaml.
func startStorm(t *trial, settings string) *stormCluster {
	if stormVersion() == unknown {
		t.Fatal("Storm's jars are not in .tools/storm; `make bench` fetches them")
	}
	home := testkit.CopyProject(t, testkit.Path("bench", "storm"))
	home.PrependPath(testkit.PythonBin(t))
	for _, folder := range []string{"lib", "lib-worker"} {
		t.check(os.Symlink(testkit.Path(".tools", "storm", folder), home.Path(folder)))
	}
	home.RunProgram("javac", "-proc:none", "-cp", "lib/*", "-d", "classes", "Job.java", "Lines.java", "LoopbackTransport.java").WantStatus(0)
	t.check(os.Mkdir(home.Path("extlib"), 0o750))
	home.RunProgram("jar", "cf", "extlib/bench.jar", "-C", "classes", ".").WantStatus(0)
	home.Write("conf/storm.yaml", home.Read("conf/storm.yaml")+settings+fmt.Sprintf(`
storm.local.dir: %q
storm.zookeeper.port: %d
nimbus.thrift.port: %d
supervisor.thrift.port: %d
supervisor.slots.ports: [%d]
`, home.Path("local"), testkit.StartZooKeeper(t).Port, testkit.FreePort(t), testkit.FreePort(t), testkit.FreePort(t)))

	s := &stormCluster{t: t, home: home}
	t.Cleanup(s.showWorkerLogs)
	s.nimbus = s.java("-Xmx1024m", "org.apache.storm.daemon.nimbus.Nimbus")
	s.supervisor = s.java("-Xmx256m", "org.apache.storm.daemon.supervisor.Supervisor")
	s.nimbus.WaitForOutput("gained leadership")
	s.nimbus.WaitForOutput("Starting thrift server")
	s.supervisor.WaitForOutput("Starting supervisor with id")
	return s
}

// java starts a class as Storm's launcher does.
func (s *stormCluster) java(args ...string) *testkit.Process {
	return s.home.StartProgram("java", append([]string{
		"-server", "-Dstorm.home=" + s.home.Dir, "-Dstorm.log.dir=" + s.home.Path("logs"), "-Dstorm.conf.file=",
		"-Dlog4j.configurationFile=" + s.home.Path("log4j2", "cluster.xml"),
		"-cp", strings.Join([]string{s.home.Path("lib", "*"), s.home.Path("extlib", "*"), s.home.Path("conf")}, ":"),
	}, args...)...)
}

func (s *stormCluster) showWorkerLogs() {
	if !s.t.Failed() {
		return
	}
	logs, err := filepath.Glob(s.home.Path("logs", "workers-artifacts", "*", "*", "worker.log*"))
	s.t.check(err)
	for _, path := range logs {
		content, err := os.ReadFile(path)
		s.t.check(err)
		s.t.Log(fmt.Sprintf("--- %s\n%s", path, content[max(0, len(content)-4000):]))
	}
}

// submit runs Job.java on a project's files, and returns when that was started. The topology is killed as the trial ends.
func (s *stormCluster) submit(t *trial, p *testkit.Project, options string, args ...string) time.Time {
	staging := t.TempDir()
	jar, stop := filepath.Join(staging, "topology.jar"), filepath.Join(staging, "stop")
	t.check(os.CopyFS(filepath.Join(staging, "resources"), os.DirFS(p.Dir)))
	s.home.RunProgram("jar", "cf", jar, "-C", staging, "resources").WantStatus(0)
	started := time.Now()
	submitter := s.java(append([]string{"-Dstorm.jar=" + jar, "-Dstorm.options=" + options, "Job", stop}, args...)...)
	submitter.WaitForOutput("Finished submitting")
	t.Cleanup(func() {
		if !t.Failed() && !s.t.Failed() {
			t.check(os.WriteFile(stop, nil, 0o600))
			submitter.Wait().WantStatus(0)
			s.supervisor.WaitFor("Storm's worker to end", func() bool { return len(s.supervisor.Descendants()) == 0 })
		}
	})
	return started
}

// waitForAcks fails unless the spout hears an ack for every line.
func (s *stormCluster) waitForAcks(p *testkit.Project, in *input) {
	s.supervisor.WaitFor("Storm to settle every line", func() bool { return p.Read("outcome") != "" })
	if got, want := p.Read("outcome"), fmt.Sprintf("%d acked, 0 failed", in.lines); got != want {
		s.t.Fatalf("Storm's spout saw %s, not %s", got, want)
	}
}
