package clusterstate

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"rainband/tests/testkit"
)

func TestSQLiteStateWaitsForItsMachine(t *testing.T) {
	t.Parallel()
	j := newJob(t, startCluster(t, 2, testkit.QuickFailover))
	j.send("submit").WantStatus(0)
	j.feed(100)
	j.awaitExact()
	keeper := j.keeper()
	home := j.cluster.SupervisorOf(keeper.Port)
	home.Destroy()
	j.feed(100)
	j.await("the topology to wait", func(s status) bool { return s.Status == "WAITING" })
	j.MustRun("status", "count").WantStdout("its files are on supervisor " + keeper.Supervisor)
	j.Run("state", "count", "count").WantStatus(1).WantStderr(keeper.Supervisor + " is not running")
	home.Start()
	j.awaitExact()

	j.MustRun("kill", "count")
	home.Destroy()
	testkit.WaitFor(t, "the machine to be missed", func() bool { return !strings.Contains(j.MustRun("status").Stdout, keeper.Supervisor) })
	j.send("submit", "--detach").WantStatus(0)
	j.await("the new topology to wait too", func(s status) bool { return s.Status == "WAITING" })
	j.Run("kill", "count", "--purge").WantStatus(1).WantStderr("will start afresh", keeper.Supervisor)
	testkit.Must(t, os.Remove(j.shared.Path("out.jsonl")))
	j.send("submit").WantStatus(0)
	j.awaitExact()
}

func TestAStoreThatHasLostItsDataIsNotTakenForEmpty(t *testing.T) {
	t.Parallel()
	j := newJob(t, startCluster(t, 1))
	server := j.usePostgres()
	j.send("submit").WantStatus(0)
	j.feed(100)
	j.awaitExact()
	j.send("update", "-c", "rainband.store.url="+server.NewDatabase()).WantStatus(1).
		WantStderr("has none of what count has saved", "Version 1 is running again")
	j.feed(100)
	j.awaitExact()
}

func TestAStoreThatIsDownPausesTheTopology(t *testing.T) {
	t.Parallel()
	server, cluster := testkit.StartPostgres(t), startCluster(t, 0)
	supervisor := cluster.NewSupervisor(2)
	supervisor.Machine.Setenv("STORE", server.URL)
	supervisor.Start()
	j := newJob(t, cluster)
	j.send("submit", "-c", "rainband.store.url=${env:STORE}").WantStatus(0)
	j.feed(100)
	j.awaitExact()

	server.Kill()
	written := j.shared.Read("out.jsonl")
	j.feed(100)
	j.awaitLog("the topology is paused until its store works again")
	j.killWorkers()
	shown := []string{j.Run("state", "count", "count").WantStatus(1).WantStderr("the PostgreSQL store at 127.0.0.1").Stderr}
	if j.shared.Read("out.jsonl") != written {
		t.Error("output was published with no commit")
	}
	server.Start()
	j.awaitExact()
	for _, command := range [][]string{{"logs", "count"}, {"errors", "count"}, {"status", "count", "--json"}, {"config", "--topology", "count"}} {
		shown = append(shown, j.MustRun(command...).Stdout)
	}
	if strings.Contains(strings.Join(shown, "")+supervisor.Stderr()+cluster.Nimbus.Stderr(), testkit.PostgresPassword) {
		t.Error("the password was shown")
	}
	j.MustRun("dead-letters", "count").WantStderr("no dead letters")
}

// With one worker, the stale keeper needs no peer, so only the store stands in its way.
func TestAFrozenKeeperThatWakesUpChangesNothing(t *testing.T) {
	t.Parallel()
	j := newJob(t, startCluster(t, 2, testkit.QuickFailover))
	j.usePostgres()
	j.send("submit", "-c", "topology.workers=1").WantStatus(0)
	j.feed(100)
	j.awaitExact()
	stale := j.keeper()
	machine := j.cluster.SupervisorOf(stale.Port)
	machine.Kill()
	j.feed(2000)
	testkit.Must(t, syscall.Kill(stale.PID, syscall.SIGSTOP))
	j.await("another machine to take over", func(s status) bool { return len(s.Workers) == 1 && s.Workers[0].Port != stale.Port })
	j.feed(100)
	j.awaitState()

	testkit.Must(t, syscall.Kill(stale.PID, syscall.SIGCONT))
	j.feed(100)
	testkit.WaitFor(t, "the stale worker to be fenced", func() bool { return !slices.Contains(machine.Workers(), stale.PID) })
	j.feed(100)
	j.awaitExact()
}

// Checkpoints run back to back, so many kills land inside a commit or a publication.
func TestRandomKillsLeaveTheOutputExact(t *testing.T) {
	t.Parallel()
	seed, kills := testkit.NumberFromEnv(t, "RAINBAND_SEED", 1), testkit.NumberFromEnv(t, "RAINBAND_KILLS", 12)
	onBothStores(t, func(t *testing.T, j *job) {
		t.Logf("seed %d", seed)
		j.random = rand.New(rand.NewPCG(uint64(seed), uint64(len(t.Name()))))
		j.send("submit", "-c", "topology.state.checkpoint.interval.ms=5").WantStatus(0)
		published := ""
		for left := (kills + 1) / 2; left > 0; {
			j.feed(200)
			testkit.WaitFor(t, "more output", func() bool { return len(j.shared.Read("out.jsonl")) > len(published) })
			j.feed(200)
			time.Sleep(time.Duration(j.random.IntN(40_000)) * time.Microsecond) // picks the moment; it waits for nothing
			victims := [][]int{j.workers(), j.workers(), j.children("split.py"), j.children("count.py")}[j.random.IntN(4)]
			if pick := j.random.Int(); len(victims) > 0 && syscall.Kill(victims[pick%len(victims)], syscall.SIGKILL) == nil {
				left--
			}
			now := j.shared.Read("out.jsonl")
			if !strings.HasPrefix(now, published) {
				t.Fatal("a line that had been written was taken back")
			}
			published = now[:strings.LastIndexByte(now, '\n')+1]
		}
		j.awaitExact()
	})
}
