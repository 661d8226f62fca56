package windows

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestThreeEventsAndThenSilence(t *testing.T) {
	for _, window := range []string{"{length: 2s}", "{length: 2s, time: at, idle: 4s}"} {
		for _, restart := range []bool{false, true} {
			t.Run(fmt.Sprint(window, " restart ", restart), func(t *testing.T) {
				p := setup{window: window, live: true}.project(t, events("a@0 a@0 a@1"))
				ids := func() (ids []int) {
					for _, w := range fired(t, p) {
						ids = append(ids, w.IDs...)
					}
					return slices.Sorted(slices.Values(ids))
				}
				run := p.Start("run", "--data-dir", "data")
				if awaitCommit(p, run, 3); restart {
					run.Kill()
					run = p.Start("run", "--data-dir", "data")
				}
				run.WaitFor("the window", func() bool { return len(ids()) >= 3 })
				run.Kill()
				p.Write("input.txt", p.Read("input.txt")+"end\n")
				p.MustRun("run", "--data-dir", "data")
				if !slices.Equal(ids(), []int{1, 2, 3}) { // in processing time, they may lie on both sides of a bound
					t.Errorf("got %v", fired(t, p))
				}
				if strings.Contains(window, "time") {
					wantWindows(t, p, "a 0..2 [1 2 3]")
				}
			})
		}
	}
}

func TestOpenWindowsSurviveKillsAndRescaling(t *testing.T) {
	const part = 2050
	lines, want := longInput(5 * part)
	s := setup{window: "{length: 2s, slide: 1s, time: at, idle: 1h}", live: true}
	p := s.project(t, "")
	for i, tasks := range []int{2, 3, 1, 2} {
		s.tasks, s.parsers = tasks, 1+i%2
		s.write(p)
		p.Write("input.txt", strings.Join(lines[:(i+1)*part], ""))
		before := p.Read("out.jsonl")
		run := p.Start("run", "--data-dir", "data")
		run.WaitFor("more windows", func() bool { return p.Read("out.jsonl") != before })
		run.Kill()
	}
	p.Write("input.txt", strings.Join(lines, "")+"end\n")
	p.MustRun("run", "--data-dir", "data")
	wantWindows(t, p, want...)
}

func TestAnUpstreamCrashMakesNothingLate(t *testing.T) {
	lines, want := longInput(20_000)
	for _, how := range []string{"exit", "raise"} {
		t.Run(how, func(t *testing.T) {
			p := setup{window: "{length: 2s, slide: 1s, time: at}"}.project(t, strings.Join(lines, ""))
			p.Write("crash", how+" 5000")
			p.MustRun("run", "-q")
			if wantWindows(t, p, want...); p.Read("crash") != "" {
				t.Error("the child did not fail")
			}
		})
	}
}

func TestAtLeastOnceLosesNoTupleToAKill(t *testing.T) {
	p := setup{window: "{length: 1h, time: at}", live: true}.project(t, events("a@0 b@1 a@2"))
	p.Write("topology.yaml", p.Read("topology.yaml")+"guarantee: at-least-once\n")
	run := p.Start("run", "--data-dir", "data")
	awaitCommit(p, run, 3)
	run.Kill()
	p.Write("input.txt", events("c@0 c@1 c@2")+"end\n") // a replay cannot make up for a lost tuple
	p.MustRun("run", "--data-dir", "data")
	var got []string
	for _, w := range fired(t, p) {
		if w.Key != "c" {
			got = append(got, w.String())
		}
	}
	wantLines(t, got, "a -840..2760 [1 3]", "b -840..2760 [2]")
}

func TestOpenWindowsCannotChangeShape(t *testing.T) {
	s := setup{window: "{length: 1h, time: at}", live: true}
	p := s.project(t, events("a@0"))
	run := p.Start("run", "--data-dir", "data")
	awaitCommit(p, run, 1)
	run.Interrupt().WantStatus(0)
	p.Write("input.txt", events("a@0")+"end\n")
	setup{window: "{count: 5}", live: true}.write(p)
	p.Run("run", "--data-dir", "data").WantStatus(1).WantStderr("collect", "saved as {length: 1h0m0s")
	s.write(p)
	p.MustRun("run", "--data-dir", "data")
	wantWindows(t, p, "a -840..2760 [1]")
}
