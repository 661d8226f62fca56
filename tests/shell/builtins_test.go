package shell_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"rainband/tests/testkit"
)

const stdinSpout = `{use: file, with: {path: "-"}}`

func numbers(count int) (lines []string, text string) {
	for i := range count {
		lines = append(lines, fmt.Sprint(i))
	}
	return lines, strings.Join(lines, "\n") + "\n"
}

func TestBadLinesAreDeadLetteredWithTheirPlace(t *testing.T) {
	t.Parallel()
	input := "\uFEFFa\r\n\r\ncaf\xe9\r\n" + strings.Repeat("x", 200_000) + "\r\n红\"\\"
	for name, spout := range map[string]string{"in.txt": fileSpout, "stdin": stdinSpout} {
		p := project(t, spout, nil, map[string]string{"in.txt": input})
		p.Stdin = strings.NewReader(input)
		stdout, letters := runWithDeadLetters(t, p, 2, "-c", "rainband.message.max.bytes=100000")
		wantSame(t, linesOf(t, stdout), "a", "", `红"\`)
		wantText(t, letters, name+":3: text is not valid UTF-8", name+":4: the line takes 200002 bytes")
	}
}

func TestInputThatCannotBeReadIsNamed(t *testing.T) {
	t.Parallel()
	for want, files := range map[string]map[string]string{
		"in.txt": nil, "folder": {"in.txt/inner": ""}, "UTF-16": {"in.txt": "\xff\xfea\x00\n\x00"},
	} {
		if result := project(t, fileSpout, nil, files).Run("run", ".").WantStderr(want); result.Status == 0 || result.Stdout != "" {
			t.Errorf("%s: exited %d and printed %q", want, result.Status, result.Stdout)
		}
	}
}

func TestParallelTasksReadAndWriteEachLineOnce(t *testing.T) {
	t.Parallel()
	want, text := numbers(50_000)
	for _, path := range []string{"in.txt", "-"} {
		p := testkit.NewProject(t, map[string]string{"in.txt": text, "out/all.jsonl": "{\"line\":\"earlier\"}\n{\"line\":\"to", "topology.yaml": `
name: test
spouts:
  in: {use: file, with: {path: "` + path + `"}, parallelism: 3}
bolts:
  save: {use: file, with: {path: out/all.jsonl}, parallelism: 4, inputs: [in]}
`})
		p.Stdin = strings.NewReader(text)
		p.MustRun("run", ".")
		wantSame(t, linesOf(t, p.Read("out/all.jsonl")), append(want, "earlier")...)
	}
}

func TestLinesOfAStreamArriveBeforeItEnds(t *testing.T) {
	t.Parallel()
	p := project(t, fileSpout, nil, nil)
	if err := syscall.Mkfifo(p.Path("in.txt"), 0o600); err != nil {
		t.Fatal(err)
	}
	running := p.Start("run", ".")
	writer, err := os.OpenFile(p.Path("in.txt"), os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(writer, "first\nsec")
	running.WaitForOutput(`{"line":"first"}`)
	_, _ = io.WriteString(writer, "ond")
	_ = writer.Close()
	wantSame(t, linesOf(t, running.Wait().WantStatus(0).Stdout), "first", "second")
}

func TestStdoutWaitsForASlowReaderAndStopsForAClosedOne(t *testing.T) {
	t.Parallel()
	want, text := numbers(100_000)
	p := project(t, fileSpout, nil, map[string]string{"in.txt": text})
	slow := p.RunProgram("bash", "-c", `"$0" run . -c topology.message.timeout.secs=2 | { sleep 5; cat; }`, testkit.Binary(t))
	wantSame(t, linesOf(t, slow.Stdout), want...)

	closed := p.RunProgram("bash", "-c", `"$0" run . | head -1`, testkit.Binary(t))
	wantSame(t, linesOf(t, closed.Stdout), "0")
}

func TestAFileCanBeItsOwnSinkAndTheLogShowsTuples(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, map[string]string{"in.txt": "hello\n", "topology.yaml": `
name: test
spouts:
  in: ` + fileSpout + `
bolts:
  save: {use: file, with: {path: in.txt}, inputs: [in]}
  show: {use: log, with: {level: warn}, inputs: [in]}
`})
	p.MustRun("run", ".").WantStderr(`{"line":"hello"}`)
	wantSame(t, testkit.Lines(p.Read("in.txt")), "hello", `{"line":"hello"}`)
}
