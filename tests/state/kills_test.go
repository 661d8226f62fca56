package state

import (
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"rainband/tests/testkit"
)

// The spout is a child too, since its death is the one that rolls the topology back.
const resumableSpout = `from rainband import Spout


class Lines(Spout):
    def initialize(self, conf, context):
        self.lines, self.at = open("input.txt").read().splitlines(), 0

    def next_tuple(self):
        if self.at == len(self.lines):
            return self.done()
        self.emit([self.lines[self.at]])
        self.at += 1

    def position(self):
        return self.at

    def seek(self, position):
        self.at = position


Lines().run()
`

// Checkpoints run back to back, so many kills land inside a commit or a publication.
func TestRandomKillsLeaveTheOutputExact(t *testing.T) {
	t.Parallel()
	seed, kills := uint64(testkit.NumberFromEnv(t, "RAINBAND_SEED", 1)), testkit.NumberFromEnv(t, "RAINBAND_KILLS", 16)
	random := rand.New(rand.NewPCG(seed, 1))
	done := 0
	for round := uint64(0); done < kills; round++ {
		input := text(seed+round, 6000)
		p := countProject(t, input)
		edit(t, p, "topology.yaml", "interval.ms: 50", "interval.ms: 5")
		if round%2 == 0 {
			edit(t, p, "topology.yaml", "use: file\n    with: {path: input.txt}", "run: python3 lines.py\n    outputs: [line]")
			p.Write("lines.py", resumableSpout)
		}
		p.Setenv("PAUSE", "0.001")
		done += killUntilDone(t, p, random, min(kills-done, 8))
		wantExact(t, p, countWords(input))
	}
	t.Logf("seed %d: %d kills", seed, done)
}

// killUntilDone runs a project to its end through up to most kills, and returns how many it made.
func killUntilDone(t *testing.T, p *testkit.Project, random *rand.Rand, most int) (kills int) {
	t.Helper()
	run := p.Start("run", "--data-dir", "data")
	for published := ""; kills < most; {
		testkit.WaitFor(t, "more output", func() bool { return run.Exited() || len(p.Read("running.jsonl")) > len(published) })
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond) // picks the moment; it waits for nothing
		now := p.Read("running.jsonl")
		if !strings.HasPrefix(now, published) {
			t.Fatal("a line that had been written was taken back")
		}
		if published = now[:strings.LastIndexByte(now, '\n')+1]; run.Exited() {
			break
		}
		kills++
		if victim := []string{"", "", "split.py", "count.py", "lines.py"}[random.IntN(5)]; victim == "" || !killChild(run, victim) {
			run.Kill()
			run = p.Start("run", "--data-dir", "data")
		}
	}
	result := run.Wait()
	if result.Status == 1 && strings.Contains(result.Stderr, "did not start") && strings.Contains(result.Stderr, "signal: killed") {
		result = p.Run("run", "--data-dir", "data") // `run` gives up on a child that was killed during its first start
	}
	result.WantStatus(0)
	return kills
}

func killChild(run *testkit.Process, script string) bool {
	for _, child := range run.Descendants() {
		if child.Parent == run.PID() && strings.HasSuffix(child.Command, script) { // not a subshell of a launcher
			return syscall.Kill(child.PID, syscall.SIGKILL) == nil
		}
	}
	return false
}
