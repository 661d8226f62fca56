package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// step is a command of a console block, and the lines that the page shows after it.
type step struct {
	command string
	shown   []string
}

func steps(b block) (found []step) {
	for _, part := range strings.Split("\n"+b.text, "\n$ ")[1:] {
		lines := strings.Split(strings.TrimSuffix(part, "\n"), "\n")
		found = append(found, step{lines[0], lines[1:]})
	}
	return found
}

const anything = "…"

// difference says how output is not what is shown, or returns "". Each shown line must be printed, in any order, and all of
// stdout must be shown. Stderr may have more, such as progress on a slow machine. A line of only … stands for any number.
func difference(shown []string, stdout, stderr string) string {
	printed := testkit.Lines(stdout)
	unshown := len(printed)
	printed = append(printed, testkit.Lines(stderr)...)
	for _, line := range shown {
		if line == anything {
			continue
		}
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(line), anything, ".*") + "$")
		at := slices.IndexFunc(printed, pattern.MatchString)
		if at < 0 {
			return fmt.Sprintf("it did not print %q", line)
		}
		if printed = slices.Delete(printed, at, at+1); at < unshown {
			unshown--
		}
	}
	if unshown > 0 && !slices.Contains(shown, anything) {
		return fmt.Sprintf("it also printed %q", printed[:unshown])
	}
	return ""
}

// session is a reader at a terminal.
type session struct {
	*testkit.Project
	t *testing.T
	// folder is the shell's own, within the project.
	folder string
	// dev is the cluster in the second terminal, if there is one.
	dev *testkit.Process
}

func newSession(t *testing.T) *session {
	s := &session{Project: testkit.NewProject(t, nil), t: t}
	s.PrependPath(filepath.Join(s.Home, "bin"))
	s.Write("../home/bin/rainband", "#!/bin/sh\nexec \"$BINARY\" \"$@\"\n")
	s.Setenv("BINARY", testkit.Binary(t))
	var ports strings.Builder
	for _, key := range []string{"nimbus.port", "ui.port", "drpc.invocations.port", "drpc.http.port"} {
		fmt.Fprintf(&ports, "%s: %d\n", key, testkit.FreePort(t))
	}
	s.Write("../home/.storm/storm.yaml", ports.String())
	return s
}

// follow saves a block that is a file, or types the commands of a console block.
func (s *session) follow(b block) {
	if b.file() != "" {
		s.Write(filepath.Join(s.folder, b.file()), b.text)
		return
	}
	if b.language != "console" || len(steps(b)) == 0 {
		s.t.Fatalf("%s is neither a named file nor a console block with commands", b)
	}
	for _, next := range steps(b) {
		if why := s.take(next); why != "" {
			s.t.Fatalf("%s: $ %s: %s", b, next.command, why)
		}
	}
}

func (s *session) take(next step) (why string) {
	if folder, isCD := strings.CutPrefix(next.command, "cd "); isCD {
		s.folder = filepath.Join(s.folder, folder)
		return ""
	}
	if next.command == "rainband dev" {
		s.dev = s.Start("dev")
		s.dev.WaitFor(fmt.Sprintf("the output %q", next.shown), func() bool {
			return difference(next.shown, "", s.dev.Stdout()+s.dev.Stderr()) == ""
		})
		return ""
	}
	if s.dev != nil && strings.HasPrefix(next.command, "rainband state ") { // A cluster goes on working after submit returns.
		s.dev.WaitFor(fmt.Sprintf("%s to print %q", next.command, next.shown), func() bool { return s.try(next) == "" })
		return ""
	}
	return s.try(next)
}

// try runs a command, which must fail if the page shows an error, and only then.
func (s *session) try(next step) string {
	result := s.RunProgram("sh", "-c", `cd "./$1" || exit; `+next.command, "sh", s.folder)
	if fails := slices.ContainsFunc(next.shown, func(line string) bool { return strings.HasPrefix(line, "rainband: ") }); fails != (result.Status != 0) {
		return fmt.Sprint("its exit status is ", result.Status)
	}
	return difference(next.shown, result.Stdout, result.Stderr)
}

func TestTheTutorial(t *testing.T) {
	t.Parallel()
	s := newSession(t)
	for _, b := range blocksOf(t, tutorial) {
		s.follow(b)
	}
	if s.dev == nil {
		t.Fatal("the tutorial never reached its cluster")
	}
	s.dev.Interrupt().WantStatus(0)
}

// The other pages' commands are typed at the top of a clone.
func TestConsoleBlocksPrintWhatTheyShow(t *testing.T) {
	t.Parallel()
	eachBlock(t, func(t *testing.T, b block) {
		s := newSession(t)
		if err := os.CopyFS(s.Path("examples"), os.DirFS(testkit.Path("examples"))); err != nil {
			t.Fatal(err)
		}
		s.follow(b)
	}, "console")
}

func TestOutputThatDiffersIsFound(t *testing.T) {
	for _, c := range []struct{ shown, stdout, stderr, want string }{
		{"b|a|took …s", "a\nb\n", "waiting\ntook 3s\n", ""},
		{"a|…", "a\nb\n", "", ""},
		{"a", "a\nb\n", "", `it also printed ["b"]`},
		{"a|a", "a\n", "", `it did not print "a"`},
		{"1.5|…", "125\n", "", `it did not print "1.5"`},
	} {
		if got := difference(strings.Split(c.shown, "|"), c.stdout, c.stderr); got != c.want {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}
