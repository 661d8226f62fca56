package engine_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

func TestAFrozenBoltIsReplacedAloneEachTime(t *testing.T) {
	const freeze = "if n in (20, 70) and kit.first_time(f'froze{n}'): os.kill(os.getpid(), signal.SIGSTOP)"
	inBothGears(t, freeze, func(t *testing.T, work files) {
		p := project(t, counting("count: 100")+through("timeout: "+roomy), work)
		result := p.MustRun("run").WantStderr("made no progress for "+roomy, "replayed")
		wantEqual(t, "results", slices.Compact(printed(t, result.Stdout)), upTo(100))
		wantEqual(t, "acks", noted(t, p, "acks"), upTo(100))
		wantRestarts(t, result, "work", 2)
		wantRestarts(t, result, "source", 0)
	})
}

func TestABacklogIsNoTimeout(t *testing.T) {
	inBothGears(t, "time.sleep(0.1)", func(t *testing.T, work files) {
		settings := "config: {topology.subprocess.timeout.secs: 4, topology.message.timeout.secs: 4}\n"
		work["input.txt"] = asLines(upTo(60))
		result := project(t, settings+readingLines+through(""), work).MustRun("run")
		wantEqual(t, "results", printed(t, result.Stdout), upTo(60))
		wantRestarts(t, result, "work", 0)
		wantTimes(t, result.Stderr, "replayed", 0)
	})
}

func TestALongTupleFinishesIfItsComponentAllowsIt(t *testing.T) {
	inBothGears(t, "time.sleep(2)", func(t *testing.T, work files) {
		work["input.txt"] = "1\n"
		p := project(t, "config: {topology.message.timeout.secs: 1}\n"+readingLines+through("timeout: 1m"), work)
		wantEqual(t, "results", printed(t, p.MustRun("run").Stdout), upTo(1))
	})
}

func TestATimeoutNamesItsSetting(t *testing.T) {
	inBothGears(t, "time.sleep(600)", func(t *testing.T, work files) {
		p := project(t, counting("count: 1")+through("config: {topology.message.timeout.secs: 0.5}, retry: {attempts: 1}"), work)
		result := p.Run("run").WantStderr("work[", "raise `timeout` on the component, or topology.message.timeout.secs")
		wantEqual(t, "dead letters", lettered(t, deadLetters(t, p, result)), upTo(1))
	})
}

func TestExtendingADeadlineAvoidsTheTimeout(t *testing.T) {
	p := project(t, counting("count: 1")+through("timeout: "+roomy), passing("self.extend(tup, secs=60)\ntime.sleep(5)"))
	wantRestarts(t, p.MustRun("run"), "work", 0)
}

func TestATupleHeldTooLongIsReplayed(t *testing.T) {
	const limits = "config: {topology.message.timeout.secs: 2, topology.subprocess.timeout.secs: 600}"
	p := project(t, counting("count: 3")+through(limits), files{"work.py": classic(`
    if tup["tuple"] != [2] or not kit.first_time("forgot"):
        emit(tup["tuple"], tup)
        ack(tup)`)})
	result := p.MustRun("run").WantStderr("held a tuple for 2s", "1 record replayed")
	wantEqual(t, "results", printed(t, result.Stdout), upTo(3))
	wantRestarts(t, result, "work", 0)
}

func TestASpoutAtItsPendingCapIsLeftAlone(t *testing.T) {
	p := project(t, `spouts:
  source: {run: python3 own.py, outputs: [n], timeout: `+roomy+`, config: {count: 20, topology.max.spout.pending: 3}}
`+through("")+metronome, passing("kit.wait_for('go')"))
	p.Write("own.py", spout(`
    def next_tuple(self):
        kit.note("asked", os.getpid())
        super().next_tuple()`))
	run := p.Start("run")
	waitForNotes(run, p, "asked", 3)
	waitForNotes(run, p, "ticks", len(p.Read("ticks"))+50)
	if asked := len(noted(t, p, "asked")); asked != 3 {
		t.Errorf("the spout was asked for %d tuples, with a cap of 3", asked)
	}
	p.Write("go", "")
	wantEqual(t, "results", printed(t, run.Wait().WantStatus(0).Stdout), upTo(20))
	if pids := slices.Compact(noted(t, p, "asked")); len(pids) != 1 {
		t.Errorf("the spout ran as %v", pids)
	}
}

func TestAnIdleSpoutIsPolledGentlyAndHeardAgain(t *testing.T) {
	p := project(t, "spouts:\n  source: {run: python3 own.py, outputs: [n], config: {count: 1}}\nbolts:\n  print: {use: stdout, inputs: [source]}\n", files{
		"own.py": spout(`
    def next_tuple(self):
        kit.note("asked", time.monotonic())
        if os.path.exists("go"):
            super().next_tuple()`)})
	run := p.Start("run")
	asked := testkit.Records[float64](t, strings.Join(waitForNotes(run, p, "asked", 30), "\n")+"\n")
	// Load can only lower this rate.
	if perSecond := 20 / (asked[29] - asked[9]); perSecond > 50 {
		t.Errorf("an idle spout is asked %.0f times a second", perSecond)
	}
	p.Write("go", "")
	wantEqual(t, "results", printed(t, run.Wait().WantStatus(0).Stdout), upTo(1))
}

func TestAMegabyteOnStderrIsLoggedInPart(t *testing.T) {
	inBothGears(t, "os.write(2, b'begins' + b'x' * 2**20)", func(t *testing.T, work files) {
		p := project(t, counting("count: 1")+through(""), work)
		result := p.MustRun("run").WantStderr("]: beginsxxx", "bytes of a long line were left out")
		wantEqual(t, "acks", noted(t, p, "acks"), upTo(1))
		if len(result.Stderr) > 32<<10 {
			t.Errorf("the log has %d bytes", len(result.Stderr))
		}
	})
}

func TestABoltThatExitsOnOneRecordLosesOnlyThat(t *testing.T) {
	inBothGears(t, "if n == 7:\n    os.write(2, b'cannot abide seven\\n')\n    os._exit(9)", func(t *testing.T, work files) {
		p := project(t, counting("count: 100")+through(""), work)
		result := p.Run("run")
		letters := deadLetters(t, p, result)
		wantEqual(t, "results", slices.Compact(printed(t, result.Stdout)), upTo(100, 7))
		wantEqual(t, "dead letters", lettered(t, letters), []int{7})
		wantEqual(t, "acks", noted(t, p, "acks"), upTo(100))
		if l := letters[0]; l.Attempts != 3 || l.Component != "source" || l.FailedIn != "work" ||
			!strings.Contains(l.Cause, "cannot abide seven") || !strings.Contains(l.Cause, "exit status 9") {
			t.Errorf("the letter is %+v", l)
		}
	})
}

func TestNothingOutlivesAKilledWorker(t *testing.T) {
	const stubborn = `signal.signal(signal.SIGTERM, signal.SIG_IGN)
subprocess.Popen(["sleep", "600"])
kit.note("ready")
time.sleep(600)`
	inBothGears(t, stubborn, func(t *testing.T, work files) {
		p := project(t, counting("count: 1")+through(""), work)
		run := p.Start("run")
		waitForNotes(run, p, "ready", 1)
		if found := run.Descendants(); len(found) < 3 {
			t.Fatalf("the spout, the bolt and its child should be running, not %v", found)
		}
		run.Kill()
		testkit.WaitFor(t, "every descendant to go", func() bool { return len(run.Descendants()) == 0 })
	})
}

func TestAChildThatWillNotCloseIsKilled(t *testing.T) {
	p := project(t, "config: {supervisor.worker.shutdown.sleep.secs: 0.2}\n"+counting("count: 1")+through(""), files{"work.py": bolt(`
    def process(self, tup):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        kit.note("pid", os.getpid())
    def close(self):
        time.sleep(600)`)})
	p.MustRun("run")
	if pid := noted(t, p, "pid")[0]; syscall.Kill(pid, 0) == nil {
		t.Errorf("process %d is still there", pid)
	}
}

func TestAnExitIsSeenWhileABackgroundProcessHoldsStdout(t *testing.T) {
	p := project(t, counting("count: 3")+strings.Replace(through("timeout: 1h"), "python3 work.py", "bash work.sh", 1), files{
		"work.sh": "if mkdir first 2>/dev/null; then sleep 600 & fi\nexec python3 work.py\n",
		"work.py": passing("if kit.first_time('left'): os._exit(4)")["work.py"],
	})
	result := p.MustRun("run").WantStderr("`bash work.sh` ended (exit status 4)")
	wantEqual(t, "results", printed(t, result.Stdout), upTo(3))
}

func TestAFailedStartIsExplained(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		run, script string
		status      int
		want        []string
	}{
		"module":      {"python3 script", "import no_such_module", 1, []string{"`python3 script`", "exit status 1", "Traceback", "no_such_module"}},
		"interpreter": {"./script", "#!/no/such/python\n", 1, []string{"`./script`", "/no/such/python, does not exist"}},
		"by env":      {"./script", "#!/usr/bin/env no-such-python\n", 1, []string{"`./script`", "exit status 127", "no-such-python"}},
		"CRLF":        {"./script", "#!/bin/sh\r\n", 1, []string{"`./script`", "CRLF"}},
		"program":     {"no-such-python script", "", 1, []string{"no-such-python was not found on PATH"}},
		"execute bit": {"./script", "echo", 2, []string{"chmod +x"}},
		"wrong role":  {"python3 source.py", "", 1, []string{"is a spout"}},
		"silence":     {"sleep 600, start_timeout: 300ms", "", 1, []string{"`start_timeout`"}},
		"initialize": {"python3 script", bolt("\n    def initialize(self, conf, context): 1 / 0\n    def process(self, tup): pass"),
			1, []string{"Traceback", "ZeroDivisionError"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, counting("count: 1")+"bolts:\n  broken: {run: "+c.run+", inputs: [source]}\n", files{"script": c.script})
			result := p.Run("run").WantStatus(c.status).WantStderr("broken").WantStderr(c.want...)
			wantTimes(t, strings.ToLower(result.Stderr), "broken pipe", 0)
			if name == "initialize" {
				wantTimes(t, result.Stderr, "Traceback", 1)
			}
		})
	}
}

func TestFailedStartsDoNotCountAgainstARecord(t *testing.T) {
	p := project(t, counting("count: 1")+through("retry: {attempts: 2}"), files{"work.py": bolt(`
    def initialize(self, conf, context):
        kit.note("starts", 1)
        assert len(open("starts").readlines()) not in (2, 3, 4)
    def process(self, tup):
        if kit.first_time("crashed"):
            os._exit(1)
        self.emit(tup.values)`)})
	result := p.MustRun("run", "-c", "rainband.outage.give.up.secs=600")
	wantEqual(t, "results", printed(t, result.Stdout), upTo(1))
	wantRestarts(t, result, "work", 4)
}

func TestASpoutThatStartsOverIsSaidToRepeatOutput(t *testing.T) {
	p := project(t, strings.Replace(counting("count: 10, topology.max.spout.pending: 1"), "source.py", "own.py", 1)+through(""), passing(""))
	p.Write("own.py", spout(`
    def next_tuple(self):
        if self.last == 5 and kit.first_time("crashed"):
            os._exit(1)
        super().next_tuple()`))
	result := p.MustRun("run").WantStderr("some output may be repeated")
	wantEqual(t, "results", slices.Compact(printed(t, result.Stdout)), upTo(10))
}

func TestASpoutThatKeepsCrashingEndsTheRun(t *testing.T) {
	p := project(t, strings.Replace(counting(""), "source.py", "own.py", 1)+through(""), passing(""))
	p.Write("own.py", spout("\n    def next_tuple(self): raise OSError('no feed')"))
	p.Run("run").WantStatus(1).WantStderr("rainband: spout source", "no feed")
}

func TestSuspendingTheWorkerTimesNothingOut(t *testing.T) {
	p := project(t, counting("count: 1")+through("timeout: "+roomy), passing(`kit.note("began")
os.kill(os.getppid(), signal.SIGSTOP)
time.sleep(5)
os.kill(os.getppid(), signal.SIGCONT)
time.sleep(0.3)`))
	wantTimes(t, p.MustRun("run").Stdout, `{"n":1}`, 1)
	wantTimes(t, p.Read("began"), "\n", 1)
}
