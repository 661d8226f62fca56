package classic_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func TestHandshakeIsStorms(t *testing.T) {
	t.Parallel()
	topology := strings.Replace(chain, "inputs: [first]", "inputs: [{from: first, fields: [value]}]", 1)
	s := newStory(t, stormPy, topology, steps(1, `["ack", %s]`))
	s.play(1, "-c", "my.setting=été")

	var got struct{ Conf, Context map[string]json.RawMessage }
	if err := json.Unmarshal(s.entries("first", "handshake")[0].Value, &got); err != nil {
		t.Fatal(err)
	}
	first, second, source := s.tasks("first")[0], s.tasks("second")[0], s.entries("source", "activate")[0].Task
	check := func(values map[string]json.RawMessage, key, want string) {
		if values[key] == nil || canonical(t, values[key]) != canonical(t, []byte(want)) {
			t.Errorf("%s is %s, want %s", key, values[key], want)
		}
	}
	check(got.Conf, "topology.name", `"classic"`)
	check(got.Conf, "my.setting", `"été"`)
	check(got.Conf, "topology.message.timeout.secs", `30`)
	check(got.Context, "task->component", fmt.Sprintf(`{"%d": "first", "%d": "second", "%d": "source"}`, first, second, source))
	check(got.Context, "streams", `["default"]`)
	check(got.Context, "stream->outputfields", `{"default": ["action", "value"]}`)
	check(got.Context, "stream->target->grouping", `{"default": {"second": {"type": "FIELDS", "fields": ["value"]}}}`)
	check(got.Context, "source->stream->grouping", `{"source": {"default": {"type": "SHUFFLE"}}}`)
	check(got.Context, "source->stream->fields", `{"source": {"default": ["action", "value"]}}`)
	if got.Conf["storm.id"] == nil {
		t.Error("conf lacks storm.id")
	}
}

// storm.py and storm.rb report the end of their stdin as an error, and pystorm exits with status 2.
func TestAnOrderlyStopIsQuiet(t *testing.T) {
	forEach(t, everyLibrary, func(t *testing.T, lib library) {
		s := newStory(t, lib, chain, steps(1, `["default", ["ack", %s]]`))
		result := s.play(1)
		wantNone(t, result.Stderr, "EOF", "end of file", "Traceback", "status 2")
		s.want("source", "activate", "null")
		s.want("source", "deactivate", "null")
		testkit.WaitFor(t, "the children to end", func() bool { return len(s.process.Descendants()) == 0 })
	})
}

func TestPrintsAndLogsAreShownAndHarmless(t *testing.T) {
	forEach(t, everyLibrary, func(t *testing.T, lib library) {
		s := newStory(t, lib, chain, `[
			{"id": 1, "tuple": ["print", "printed {text"]}, {"id": 2, "tuple": ["log", "logged 鲸"]},
			{"id": 3, "tuple": ["default", ["ack", 3]]}]`)
		result := s.play(3)
		s.want("source", "ack", "1", "2", "3")
		wantLogged(t, result.Stderr, "first", "printed {text")
		wantLogged(t, result.Stderr, "first", "logged 鲸")
		s.wantLives("first", 1)
	})
}

func TestAReportedErrorFailsNothing(t *testing.T) {
	forEach(t, []library{stormPy, stormRb, pystorm}, func(t *testing.T, lib library) {
		s := newStory(t, lib, chain, `[{"id": 1, "tuple": ["error", "only reported"]}, {"id": 2, "tuple": ["ack", 2]}]`)
		s.play(2).WantStderr("only reported")
		s.want("source", "ack", "1", "2")
		s.wantLives("first", 1)
	})
}

// Storm ends the worker over a metric that no Java code has registered.
func TestMetricsNeedNoRegistration(t *testing.T) {
	forEach(t, []library{stormPy, pystorm}, func(t *testing.T, lib library) {
		s := newStory(t, lib, chain, `[{"id": 1, "tuple": ["metric", "whales"]}, {"id": 2, "tuple": ["metric", "whales"]}]`)
		cluster := testkit.StartCluster(t, 0)
		supervisor := cluster.NewSupervisor(1)
		supervisor.Machine.PrependPath(testkit.PythonBin(t))
		supervisor.Start()
		supervisor.WaitForOutput("joined the cluster")
		cluster.Join(s.Project).MustRun("submit", ".")
		total := regexp.MustCompile(`"whales":\s*14\b`)
		supervisor.WaitFor("the metric to add up", func() bool {
			return total.MatchString(s.MustRun("status", "classic", "--json").Stdout)
		})
		wantNone(t, s.MustRun("errors", "classic").Stdout, "first")
	})
}

// The libraries exit after an exception, with status 0 or 1, and with or without a word to the host.
func TestAnExceptionRestartsThatChildAlone(t *testing.T) {
	forEach(t, everyLibrary, func(t *testing.T, lib library) {
		s := newStory(t, lib, chain, `[
			{"id": 1, "tuple": ["default", ["ack", 1]]}, {"id": 2, "tuple": ["raise", "a white whale"]},
			{"id": 3, "tuple": ["ack", 3]}, {"id": 4, "tuple": ["default", ["ack", 4]]}]`)
		s.play(4, "-c", "topology.max.spout.pending=1").WantStderr("a white whale")
		// pystorm fails 2 before it exits, so 3 may be sent to it just too early.
		isThree := func(id string) bool { return id == "3" }
		wantSame(t, "acks", slices.DeleteFunc(s.values("source", "ack"), isThree), []string{"1", "4"})
		wantSame(t, "fails", slices.DeleteFunc(s.values("source", "fail"), isThree), []string{"2"})
		s.wantLives("first", 2)
		s.wantLives("second", 1)
		s.want("source", "activate", "null")
	})
}

func TestAPoisonRecordIsDeadLetteredAlone(t *testing.T) {
	forEach(t, []library{
		{name: "storm.py's BasicBolt carries on", bolt: "python3 basic_bolt.py"},
		{name: "pystorm exits", bolt: "python3 pystorm_kinds.py Picky"},
		{name: "pystorm carries on", bolt: "python3 pystorm_kinds.py Surviving"},
	}, func(t *testing.T, lib library) {
		result := throughBolt(t, 50, lib.bolt, "").Run("run", ".").WantStatus(exitDeadLettered).WantStderr("seven is not welcome")
		printed := slices.Compact(slices.Sorted(slices.Values(printedLines(t, result))))
		wantSame(t, "lines", printed, slices.Delete(numbers(50), 6, 7))
	})
}

func (s *story) wantLives(bolt string, want int) {
	s.t.Helper()
	if got := len(s.tasks(bolt)); got != want {
		s.t.Errorf("%s was started %d times, want %d", bolt, got, want)
	}
}

func wantLogged(t *testing.T, log, label, text string) {
	t.Helper()
	for line := range strings.Lines(log) {
		if strings.Contains(line, label) && strings.Contains(line, text) {
			return
		}
	}
	t.Errorf("no line of the log holds both %q and %q", label, text)
}
