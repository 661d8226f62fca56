package engine_test

import (
	"os"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// adding is a bolt that runs a line on each number, and another before it emits their total from finish.
func adding(onTuple, onFinish string) string {
	return bolt(`
    total = 0
    def process(self, tup):
        ` + onTuple + `
        self.total += tup[0]
    def finish(self):
        ` + onFinish + `
        self.emit([self.total])`)
}

func TestBoltsFinishInOrderOnceEveryRecordHasSettled(t *testing.T) {
	p := project(t, counting("count: 100")+`bolts:
  work: {run: python3 work.py, inputs: [source], outputs: [n]}
  parts: {run: python3 add.py, parallelism: 3, inputs: [work], outputs: [n]}
  middle: {run: python3 add.py, inputs: [parts], outputs: [n]}
  last: {run: python3 add.py, inputs: [middle, source], outputs: [n]}
  print: {use: stdout, inputs: [last]}
`, passing("assert n != 100 or not kit.first_time('failed')"))
	p.Write("add.py", adding("pass", "kit.note('order', self.context.component)"))
	// The replay of 100 reaches `last` a second time, straight from the source.
	wantEqual(t, "results", printed(t, p.MustRun("run").Stdout), []int{2*5050 + 100})
	wantEqual(t, "order", testkit.Lines(p.Read("order")), []string{"parts", "parts", "parts", "middle", "last"})
}

func TestFinishRunsOnAnEmptyInput(t *testing.T) {
	p := project(t, counting("count: 0")+through(""), files{"work.py": adding("pass", "pass")})
	wantEqual(t, "results", printed(t, p.MustRun("run").Stdout), []int{0})
}

const afterAdding = `bolts:
  add: {run: python3 add.py, inputs: [source], outputs: [n]}
  work: {run: python3 work.py, inputs: [add], outputs: [n]}
  print: {use: stdout, inputs: [work]}
`

func TestWhatFinishEmitsIsRetried(t *testing.T) {
	p := project(t, counting("count: 10")+afterAdding, passing("if kit.first_time('crashed'): os._exit(1)"))
	p.Write("add.py", adding("pass", "kit.note('finishes')"))
	wantEqual(t, "results", printed(t, p.MustRun("run").Stdout), []int{55})
	wantTimes(t, p.Read("finishes"), "\n", 1)
}

func TestWhatFinishEmitsCanBeDeadLettered(t *testing.T) {
	p := project(t, counting("count: 10")+afterAdding, passing("raise ValueError"))
	p.Write("add.py", adding("pass", "pass"))
	wantEqual(t, "dead letters", lettered(t, deadLetters(t, p, p.Run("run"))), []int{55})
}

func TestWrongTotalsAreNeverPrinted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ count, onTuple, onFinish, want string }{
		"a crash after an ack":         {"10", "if tup[0] == 8 and kit.first_time('crashed'): os._exit(1)", "pass", "totals"},
		"a crash in finish":            {"10", "pass", "if kit.first_time('crashed'): os._exit(1)", "totals"},
		"an error in finish":           {"10", "pass", "1 / 0", "ZeroDivisionError"},
		"a crash with nothing to lose": {"0", "pass", "os._exit(7)", "exit status 7"},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, counting("count: "+c.count+", topology.max.spout.pending: 1")+through(""), files{"work.py": adding(c.onTuple, c.onFinish)})
			result := p.Run("run").WantStatus(1).WantStderr("rainband: bolt work", c.want)
			wantEqual(t, "results", printed(t, result.Stdout), nil)
		})
	}
}

func TestACrashBeforeAnyAckLosesNoTotals(t *testing.T) {
	p := project(t, counting("count: 10")+through(""), files{"work.py": adding("if kit.first_time('crashed'): os._exit(1)", "pass")})
	wantEqual(t, "results", printed(t, p.MustRun("run").Stdout), []int{55})
}

func TestTheWordCountExampleAgreesWithAnIndependentCount(t *testing.T) {
	t.Parallel()
	book, err := os.ReadFile(testkit.Path("examples", "wordcount", "book.txt"))
	if err != nil {
		t.Fatal(err)
	}
	mixed := strings.Repeat("The WHALE, the \"whale\"\t\\ 紅樓夢 🐳 É\n\n", 20_000) + "no newline"
	p := testkit.CopyProject(t, testkit.Path("examples", "wordcount"))
	p.Write("mixed.txt", mixed)
	for text, args := range map[string][]string{string(book): {"run"}, mixed: {"run", "--var", "input=mixed.txt"}} {
		want, got := map[string]int{}, map[string]int{}
		for word := range strings.FieldsSeq(strings.Map(lowerASCII, text)) {
			want[word]++
		}
		results := testkit.Records[struct {
			Word  string
			Count int
		}](t, p.MustRun(args...).Stdout)
		for _, result := range results {
			got[result.Word] = result.Count
		}
		if wantCounts(t, "counts", got, want); len(results) != len(want) {
			t.Errorf("%d results for %d words", len(results), len(want))
		}
	}
}

func lowerASCII(char rune) rune {
	if char >= 'A' && char <= 'Z' {
		return char + 'a' - 'A'
	}
	return char
}
