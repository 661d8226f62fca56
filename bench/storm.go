package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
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

// startStorm returns once the supervisor is ready for a topology.
func startStorm(t *trial) *stormCluster {
	if stormVersion() == unknown {
		t.Fatal("Storm's jars are not in .tools/storm; `make bench` fetches them")
	}
	home := testkit.CopyProject(t, testkit.Path("bench", "storm"))
	home.PrependPath(testkit.PythonBin(t))
	for _, folder := range []string{"lib", "lib-worker"} {
		t.check(os.Symlink(testkit.Path(".tools", "storm", folder), home.Path(folder)))
	}
	home.RunProgram("javac", "-proc:none", "-cp", "lib/*", "-d", "classes", "WordCount.java", "Job.java", "LoopbackTransport.java").WantStatus(0)
	t.check(os.Mkdir(home.Path("extlib"), 0o750))
	home.RunProgram("jar", "cf", "extlib/bench.jar", "-C", "classes", ".").WantStatus(0)
	home.Write("conf/storm.yaml", home.Read("conf/storm.yaml")+fmt.Sprintf(`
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

// submit packs a project's files and runs a class that submits a topology. It returns when that class was started.
func (s *stormCluster) submit(p *testkit.Project, options string, args ...string) time.Time {
	s.t.check(os.CopyFS(s.home.Path("jar", "resources"), os.DirFS(p.Dir)))
	s.home.RunProgram("jar", "cf", "topology.jar", "-C", "jar", "resources").WantStatus(0)
	started := time.Now()
	s.java(append([]string{"-Dstorm.jar=topology.jar", "-Dstorm.options=" + options}, args...)...).Wait().WantStatus(0)
	return started
}

// waitForAcks fails unless the spout hears an ack for every line.
func (s *stormCluster) waitForAcks(p *testkit.Project, in *input) {
	s.supervisor.WaitFor("Storm to settle every line", func() bool { return p.Read("outcome") != "" })
	if got, want := p.Read("outcome"), fmt.Sprintf("%d acked, 0 failed", in.lines); got != want {
		s.t.Fatalf("Storm's spout saw %s, not %s", got, want)
	}
}

// onStorm runs the word count with a library's components on Storm, measured from inside after a warm-up.
func (b *bench) onStorm(name string, lib library) contestant {
	return contestant{name, 1, func(t *trial) []float64 {
		p, in := lib.project(t), b.corpus.input(t, b.words/lib.shrink)
		meter := newMeter(t, p, in)
		s := startStorm(t)
		s.submit(p, b.stormConf, "WordCount", in.path, strconv.Itoa(lib.splits), p.Path("outcome"))
		s.waitForAcks(p, in)
		_, rates := meter.read()
		return rates
	}}
}
