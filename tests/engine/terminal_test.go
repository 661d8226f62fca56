package engine_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"rainband/tests/testkit"
)

// screen is a shell command on a real terminal.
type screen struct {
	t        *testing.T
	keyboard *os.File
	closed   chan struct{}

	mu      sync.Mutex
	written []byte
}

// onTerminal runs a script in which $0 is rainband.
func onTerminal(t *testing.T, p *testkit.Project, script string) *screen {
	t.Helper()
	command := exec.CommandContext(t.Context(), "bash", "-c", script, testkit.Binary(t))
	command.Dir, command.Env = p.Dir, append(slices.Clip(p.Env), "TERM=xterm")
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	keyboard, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	s := &screen{t: t, keyboard: keyboard, closed: make(chan struct{})}
	go s.record()
	t.Cleanup(func() {
		_ = command.Wait()
		_ = keyboard.Close()
		if t.Failed() {
			t.Logf("the screen:\n%.4000s", s.text())
		}
	})
	return s
}

func (s *screen) record() {
	defer close(s.closed)
	for chunk := make([]byte, 4096); ; {
		count, err := s.keyboard.Read(chunk)
		if err != nil {
			return
		}
		s.mu.Lock()
		s.written = append(s.written, chunk[:count]...)
		s.mu.Unlock()
	}
}

var erasure = regexp.MustCompile("\r\x1b\\[(\\d+)A\x1b\\[J")

// text returns what a person would see, scrollback included. Any other escape sequence is left in.
func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	written, shown := strings.ReplaceAll(string(s.written), "\r\n", "\n"), ""
	for {
		at := erasure.FindStringSubmatchIndex(written)
		if at == nil {
			return shown + written
		}
		up, _ := strconv.Atoi(written[at[2]:at[3]])
		lines := strings.SplitAfter(shown+written[:at[0]], "\n")
		shown, written = strings.Join(lines[:max(len(lines)-1-up, 0)], ""), written[at[1]:]
	}
}

func (s *screen) waitFor(text string) {
	s.t.Helper()
	testkit.WaitFor(s.t, "the screen to show "+text, func() bool { return strings.Contains(s.text(), text) })
}

func (s *screen) press(keys string) {
	s.t.Helper()
	if _, err := s.keyboard.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

// final waits for the command to end, and returns what it leaves on the screen.
func (s *screen) final() string {
	s.t.Helper()
	testkit.WaitFor(s.t, "the command to end", func() bool {
		select {
		case <-s.closed:
			return true
		default:
			return false
		}
	})
	return s.text()
}

func TestThePanelShowsProgressAndNeverErasesAResult(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"direct": `"$0" run`, "through a pipe": `"$0" run | cat`} {
		t.Run(name, func(t *testing.T) {
			p := project(t, readingLines+through("batch: {max: 1}"), passing("kit.wait_for('go')\ntime.sleep(0.1)\nif n == 5: print('a log line')"))
			p.Write("input.txt", asLines(upTo(10)))
			s := onTerminal(t, p, script)
			s.waitFor("% of input read")
			s.waitFor("tuples  per second  queued  errors")
			p.Write("go", "")
			shown := s.final()
			for _, n := range upTo(10) {
				wantTimes(t, shown, `{"n":`+strconv.Itoa(n)+"}\n", 1)
			}
			wantTimes(t, shown, "a log line", 1)
			wantTimes(t, shown, "trial finished in", 1)
			wantTimes(t, shown, "per second", 0)
		})
	}
}

func TestResultsCannotDriveTheTerminal(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"with the panel": `"$0" run`, "quiet": `"$0" run -q`} {
		t.Run(name, func(t *testing.T) {
			p := project(t, readingLines+"bolts:\n  print: {use: stdout, inputs: [source]}\n", files{"input.txt": "\x1b[2J\u009b\x7f\u202e紅\n"})
			wantTimes(t, onTerminal(t, p, script).final(), `{"line":"\u001b[2J\u009b\u007f\u202e紅"}`, 1)
		})
	}
}

func TestCtrlCOnATerminalReachesTheWorkerAlone(t *testing.T) {
	p := project(t, counting("topology.max.spout.pending: 1")+through(""), files{"work.py": adding("time.sleep(0.01)", "pass")})
	s := onTerminal(t, p, `stty noflsh; exec "$0" run`) // or Ctrl-C could discard half of a redraw
	s.waitFor("per second")
	testkit.WaitFor(t, "an ack", func() bool { return p.Read("acks") != "" })
	s.press("\x03")
	shown := s.final()
	wantTimes(t, shown, `{"n":`+strconv.Itoa(sum(noted(t, p, "acks")))+"}\n", 1)
	wantTimes(t, shown, "per second", 0)
}

func TestASecondCtrlCDoesNotWaitForAPager(t *testing.T) {
	p := project(t, counting("quiet: true")+through("")+metronome, passing("n = 'x' * 100_000"))
	s := onTerminal(t, p, `exec "$0" run > >(trap '' INT; exec sleep 600)`)
	testkit.WaitFor(t, "more records than the pipes can take", func() bool { return len(p.Read("seen")) >= 8 })
	s.press("\x03")
	s.waitFor("interrupt again")
	s.press("\x03")
	s.waitFor("stopped before the topology had drained")
}

func TestTypedInputIsNotErased(t *testing.T) {
	p := project(t, "spouts:\n  source: {use: file, with: {path: '-'}}\nbolts:\n  print: {use: stdout, inputs: [source]}\n"+metronome, nil)
	s := onTerminal(t, p, `"$0" run`)
	s.press("call me")
	testkit.WaitFor(t, "time for a panel", func() bool { return len(p.Read("ticks")) > 8 })
	s.press(" Ishmael\n\x04")
	wantTimes(t, s.final(), "call me Ishmael\n"+`{"line":"call me Ishmael"}`, 1)
}
