package classic_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const kinds = "python3 pystorm_kinds.py "

// More tuples than any window of the host's, since these bolts ack nothing until they flush.
func TestBatchingBolts(t *testing.T) {
	const n = 5000
	for class, settings := range map[string]string{"Batching": "config: {topology.tick.tuple.freq.secs: 0.1}", "Tickless": ""} {
		t.Run(class, func(t *testing.T) {
			t.Parallel()
			result := throughBolt(t, n, kinds+class, settings).MustRun("run", ".")
			wantSame(t, "lines", printedLines(t, result), numbers(n))
		})
	}
}

func TestAFailedBatchFailsEveryAnchor(t *testing.T) {
	t.Parallel()
	topology := strings.Replace(chain, "first: {run: BOLT", "first: {config: {topology.tick.tuple.freq.secs: 0.05}, run: "+kinds+"Summing", 1)
	s := newStory(t, pystorm, topology, steps(3, `["add", %s]`))
	s.play(3)
	s.want("second", "got", `["first", "default", 6]`)
	s.want("source", "fail", "1", "2", "3")
}

// The thread reports by sending its own process SIGUSR1, which the host must have left deliverable.
func TestAnExceptionOnTheTicklessThreadIsReplayed(t *testing.T) {
	t.Parallel()
	result := throughBolt(t, 10, kinds+"TicklessRaising", "").MustRun("run", ".").WantStderr("raised on the batching thread")
	wantSame(t, "lines", printedLines(t, result), numbers(10))
}

// It keeps its tuples in a dict by id, replays from inside fail, and after three replays calls its own ack.
func TestReliableSpoutReplaysByItself(t *testing.T) {
	t.Parallel()
	lib := library{spout: kinds + "Reliable", bolt: pystorm.bolt}
	s := newStory(t, lib, chain, `[{"id": 1, "tuple": ["fail", "bad"]}, {"id": "1", "tuple": ["ack", "good"]}]`)
	result := s.play(2)
	s.want("source", "ack", `1`, `"1"`)
	s.want("first", "got", append(slices.Repeat([]string{`["source", "default", "bad"]`}, 4), `["source", "default", "good"]`)...)
	wantNone(t, result.Stderr, "unknown tuple ID")
}

func TestASpoutThatSyncsTwiceLosesNothing(t *testing.T) {
	t.Parallel()
	s := newStory(t, library{spout: kinds + "TwoSyncs", bolt: pystorm.bolt}, chain, steps(20, `["ack", %s]`))
	s.play(20)
	s.want("source", "ack", numbers(20)...)
	s.want("source", "activate", "null")
}

func TestASpoutThatRaisesIsRestarted(t *testing.T) {
	t.Parallel()
	s := newStory(t, library{spout: kinds + "RaisingOnce", bolt: pystorm.bolt}, chain, steps(3, `["ack", %s]`))
	s.play(3).WantStderr("raised in next_tuple")
	s.want("source", "ack", numbers(3)...)
	s.want("source", "activate", "null", "null")
}

func TestBufferedPrintsLoseNoTuple(t *testing.T) {
	t.Parallel()
	result := throughBolt(t, 500, kinds+"Chatty", "").MustRun("run", ".").WantStderr("chatter about 1 ")
	wantSame(t, "lines", printedLines(t, result), numbers(500))
}

func TestPystormLogsToTheHostOrToItsOwnFile(t *testing.T) {
	t.Parallel()
	p := throughBolt(t, 1, kinds+"Logging", "")
	wantLogged(t, p.MustRun("run", ".").Stderr, "step", "saw 1")

	wantNone(t, p.MustRun("run", ".", "-c", "pystorm.log.path=.").Stderr, "saw 1")
	logs, err := filepath.Glob(p.Path("pystorm_classic_step_*.log"))
	if err != nil || len(logs) != 1 {
		t.Fatalf("pystorm's log files: %v, %v", logs, err)
	}
	wantLogged(t, p.Read(filepath.Base(logs[0])), "step", "saw 1")
}

// pystorm makes a namedtuple of the fields, after it has sent its pid.
func TestAFieldNameThatKillsPystormIsExplained(t *testing.T) {
	t.Parallel()
	p := newProject(t, `name: classic
config: {rainband.outage.give.up.secs: 1}
spouts:
  lines: {use: file, with: {path: topology.yaml}}
bolts:
  rename: {pipe: cat, inputs: [lines], outputs: [the-line]}
  step: {run: `+kinds+`Picky, inputs: [rename], outputs: [line]}
`)
	p.Run("run", ".").WantStatus(1).WantStderr("step", "valid identifiers", "the-line")
}
