package shell_test

import (
	"slices"
	"testing"

	"rainband/tests/testkit"
)

func TestAFailedBatchIsNarrowedDownToItsRecord(t *testing.T) {
	t.Parallel()
	want, text := numbers(2000)
	p := project(t, fileSpout, []string{`pipe: awk '$0 == 1234 { print "poison" > "/dev/stderr"; exit 7 } 1' | cat`}, map[string]string{"in.txt": text})
	stdout, letters := runWithDeadLetters(t, p, 1)
	wantSame(t, slices.Compact(slices.Sorted(slices.Values(linesOf(t, stdout)))), slices.Delete(want, 1234, 1235)...)
	wantText(t, letters, `"1234"`, "exited with status 7", "poison")
}

func TestConcurrentRunsOfAPipe(t *testing.T) {
	t.Parallel()
	want, text := numbers(5000)
	p := project(t, fileSpout, []string{"pipe: cat", "concurrency: 4"}, map[string]string{"in.txt": text})
	wantSame(t, linesOf(t, p.MustRun("run", ".").Stdout), want...)
}

func TestScopeAll(t *testing.T) {
	t.Parallel()
	_, text := numbers(100_000)
	count := []string{"pipe: wc -l", "scope: all", "types: {line: int}"}
	project(t, fileSpout, count, map[string]string{"in.txt": text}).MustRun("run", ".").WantStdout(`{"line":100000}`)
	project(t, fileSpout, count, map[string]string{"in.txt": ""}).MustRun("run", ".").WantStdout(`{"line":0}`)

	files := map[string]string{"in.txt": "a\n"}
	project(t, fileSpout, count[:1], files).Run("run", ".").WantStatus(2).WantStderr("`wc` works across lines", "scope: all")
	project(t, fileSpout, append(count, "parallelism: 2"), files).Run("run", ".").WantStderr("would see only some")
	failed := project(t, fileSpout, []string{"pipe: sort; exit 9", "scope: all"}, files).Run("run", ".").WantStatus(1).WantStderr("exit status 9")
	wantSame(t, testkit.Lines(failed.Stdout))
}

func TestAMissingCommandStopsTheRun(t *testing.T) {
	t.Parallel()
	project(t, fileSpout, []string{"pipe: cat | no-such-tool"}, map[string]string{"in.txt": "a\n"}).
		Run("run", ".").WantStatus(1).WantStderr("work", "no-such-tool was not found")
}

func pipeSpout(t *testing.T, command, more string, files map[string]string) *testkit.Project {
	t.Helper()
	return project(t, "{pipe: "+quoted(t, command)+more+"}", nil, files)
}

func TestASpoutsLinesArrivePromptlyFromToolsThatBuffer(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		`ruby -e 'puts "early"; sleep'`,
		`(echo EARLY; sleep 1000) | tr A-Z a-z`,
		`(echo early; sleep 1000) | grep ear | cut -c1-9`,
	} {
		running := pipeSpout(t, command, "", nil).Start("run", ".")
		running.WaitForOutput(`{"line":"early"}`)
		running.Descendants()
		running.Interrupt().WantStatus(0)
		testkit.WaitFor(t, "the command to be gone", func() bool { return len(running.Descendants()) == 0 })
	}
}

func TestASpoutEndsWithItsCommand(t *testing.T) {
	t.Parallel()
	want, text := numbers(50_000)
	files := map[string]string{"data/a b": text, "data/c": ""}
	wantSame(t, linesOf(t, pipeSpout(t, "cat data/*; printf last", ", parallelism: 2", files).MustRun("run", ".").Stdout), append(want, "last")...)
	wantSame(t, linesOf(t, pipeSpout(t, "ls data", "", files).MustRun("run", ".").Stdout), "a b", "c")
	shares := pipeSpout(t, "echo $RAINBAND_TASK_INDEX/$RAINBAND_TASK_COUNT", ", parallelism: 2", nil)
	wantSame(t, linesOf(t, shares.MustRun("run", ".").Stdout), "0/2", "1/2")

	typed := pipeSpout(t, `printf 'a\t1\r\nb\tx\n'`, ", format: tsv, outputs: [s, n], types: {n: int}", nil)
	stdout, letters := runWithDeadLetters(t, typed, 1)
	wantSame(t, testkit.Lines(stdout), `{"s":"a","n":1}`)
	wantText(t, letters, ":2: n:", "is not an int")
}

func TestASpoutsFailedCommandIsRunAgain(t *testing.T) {
	t.Parallel()
	once := pipeSpout(t, "if [ -e again ]; then echo two; else touch again; printf 'one\\ncut sho'; exit 1; fi", "", nil)
	wantSame(t, linesOf(t, once.MustRun("run", ".").Stdout), "one", "two")
	pipeSpout(t, "cat missing | cat", "", nil).Run("run", ".").WantStatus(1).WantStderr("`cat missing` exited with status 1")
}
