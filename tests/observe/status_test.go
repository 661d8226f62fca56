package observe_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func TestTheSlowBoltOfThreeIsSingledOut(t *testing.T) {
	s := submit(t, `
bolts:
  first: {run: python3 step.py, inputs: [numbers], outputs: [n, text]}
  slow: {run: python3 step.py, inputs: [first], outputs: [n, text], config: {sleep: 0.05}}
  last: {run: python3 step.py, inputs: [slow]}
`)
	// A loaded machine oversleeps and stalls, so the upper bounds are waited for.
	got := s.await("about 50 ms a tuple in the slow bolt, and far less in the others", func(got status) bool {
		slow := got.of("slow")
		return got.Diagnosis.Bottleneck == "slow" && slow.Total.Acked > 20 && slow.Execute.Mean < 0.075 && slow.Queued > 0 &&
			got.of("first").Blocked > 0.5 && got.of("numbers").Blocked > 0.5 &&
			max(got.of("first").Execute.Mean, got.of("last").Execute.Mean) <= slow.Execute.Mean/2
	})
	if mean := got.of("slow").Execute.Mean; mean < 0.045 {
		t.Errorf("a bolt that sleeps for 50 ms is said to take %f s", mean)
	}
	words := regexp.MustCompile("slow is the bottleneck: it takes [0-9.]+ms a tuple, .* has [1-9][0-9,]* tuples? queued.\n.*`parallelism` from 1")
	watch := s.Start("status", "job", "--watch")
	watch.WaitFor("two reports in words", func() bool { return len(words.FindAllString(watch.Stdout(), -1)) > 1 })
	watch.Interrupt().WantStatus(0)
}

func TestATaskThatAnswersHeartbeatsAndNeverAcksIsNamed(t *testing.T) {
	s := submit(t, `
    config: {limit: 5}
bolts:
  first: {run: python3 step.py, inputs: [numbers], outputs: [n, text]}
  hoard: {run: python3 hoard.py, inputs: [first], timeout: 10m}
`)
	got := s.await("trouble", func(got status) bool { return got.Diagnosis.Level == "trouble" && got.of("hoard").Pending == 5 })
	equal(t, "the component at fault", got.Diagnosis.Findings[0].Component, "hoard")
	s.await("the classic bolt's own metric", func(got status) bool { return got.of("hoard").Metrics["hoarded"] == 5 })
	words := regexp.MustCompile(`hoard \(task 2\) is stuck: it holds 5 tuples .* Its oldest tuple is [0-9.m]+s old`)
	if text := s.MustRun("status", "job").Stdout; !words.MatchString(text) {
		t.Errorf("status does not name the task and the age:\n%s", text)
	}
	if answer := s.want(http.StatusServiceUnavailable, "GET", "/healthz/job", ""); !words.MatchString(answer) {
		t.Errorf("the health check says %q", answer)
	}
}

// counted emits 1,000 records, of which one is poison, through two workers.
const counted = `
    config: {limit: 1000}
config: {topology.workers: 2, api.password: hunter9}
bolts:
  fork:
    run: python3 step.py
    parallelism: 2
    inputs: [numbers]
    outputs: {default: [n, text], tens: [n]}
  each: {run: python3 step.py, parallelism: 3, inputs: [{from: fork, stream: tens, grouping: all}]}
  count: {run: python3 step.py, state: true, inputs: [{from: fork, fields: [text]}], config: {counts: true, poison: 7}}
`

func (s *site) awaitCounted() {
	s.t.Helper()
	s.await("every record", func(got status) bool {
		return got.of("numbers").Total.Acked == 1000 && got.of("count").Total.DeadLettered == 1 && got.of("count").Total.Acked == 999
	})
}

func TestCountsAreExactAcrossWorkers(t *testing.T) {
	s := submit(t, counted)
	s.awaitCounted()
	got := s.await("the children to be measured", func(got status) bool {
		fork := got.of("fork")
		return fork.Total.CPU > 0 && fork.Memory > 1<<20 && fork.Metrics["seen"] >= 1000
	})
	var edges []string
	for _, edge := range got.Edges {
		edges = append(edges, fmt.Sprint(edge))
	}
	equal(t, "edges", strings.Join(edges, ""), "{fork count default 1000}{fork each tens 300}{numbers fork default 1000}")
	fork, numbers := got.of("fork"), got.of("numbers")
	equal(t, "emitted, transferred, acked", [3]int{fork.Total.Emitted, fork.Total.Transferred, fork.Total.Acked}, [3]int{1100, 1300, 1000})
	equal(t, "the component's own counter", fork.Metrics["seen"], 1000)
	equal(t, "failures", got.of("count").Total.Failed >= 3, true)
	if numbers.Lag == nil || got.of("count").CheckpointAge == nil {
		t.Errorf("no lag or no checkpoint age: %+v", got)
	}
	text := s.MustRun("status", "job").WantStdout("count has dead-lettered 1 record").Stdout + s.MustRun("status", "job", "--json").Stdout
	equal(t, "a secret is shown", strings.Contains(text, "hunter9"), false)
}

func TestASpoutThatWaitsForInputIsNotBusy(t *testing.T) {
	s := newSite(t)
	s.Write("topology.yaml", fmt.Sprintf("name: job\nspouts:\n  posts: {use: http, with: {listen: %d}}\n"+
		"bolts:\n  print: {use: stdout, inputs: [posts]}\n", testkit.FreePort(t)))
	s.StartDev()
	s.MustRun("submit", ".")
	var first figures
	s.await("a second that is mostly idle", func(got status) bool {
		now := got.of("posts")
		if first.Total.Elapsed == 0 {
			first = now
		}
		elapsed := now.Total.Elapsed - first.Total.Elapsed
		return elapsed >= 1 && now.Total.Busy-first.Total.Busy < elapsed/4
	})
}

func TestLogLevelsChangeWhileRunning(t *testing.T) {
	s := submit(t, `
    config: {pause: 0.05}
bolts:
  one: {run: python3 step.py, inputs: [numbers], config: {chatty: true}}
  two: {run: python3 step.py, inputs: [numbers], config: {chatty: true}}
`)
	// awaitDebug waits until a component's newest lines do or do not include debug ones.
	awaitDebug := func(component string, wanted bool) {
		t.Helper()
		testkit.WaitFor(t, fmt.Sprint("debug lines of ", component, " to be ", wanted), func() bool {
			lines := s.MustRun("logs", "job", component, "-n", "4").Stdout
			return strings.Contains(lines, "info of") && strings.Contains(lines, "debug of") == wanted
		})
	}
	s.MustRun("log-level", "job").WantStdout("Everything logs at info")
	s.MustRun("log-level", "job", "one=debug").WantStdout("one", "debug")
	awaitDebug("one", true)
	equal(t, "the other bolt logged at debug", strings.Contains(s.MustRun("logs", "job", "two", "-n", "-1").Stdout, "debug of"), false)
	s.MustRun("set_log_level", "job", "-l", "ROOT=DEBUG:600", "-l", "one=INFO")
	awaitDebug("two", true)
	awaitDebug("one", false)
	s.MustRun("log-level", "job", "debug", "--for", "1s", "-r", "one")
	awaitDebug("two", false)
	s.MustRun("log-level", "job").WantStdout("Everything logs at info")
	s.Run("log-level", "job", "loud").WantStatus(2).WantStderr(`"loud" is not a log level`)
	s.Run("log-level", "job", "three=debug").WantStatus(1).WantStderr(`no component "three"`)
}
