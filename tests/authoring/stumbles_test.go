package authoring_test

import (
	"strings"
	"testing"

	"rainband/tests/testkit"
)

const ordersTopology = `spouts:
  orders: {use: file, with: {path: orders.csv, format: csv}, outputs: [customer, amount]}
bolts:
  copy: {pipe: cat, format: tsv, inputs: [orders], outputs: [customer, amount]}
  save: {use: file, with: {path: out.jsonl}, inputs: [copy]}
`

func ordersProject(t *testing.T) *testkit.Project {
	t.Helper()
	return testkit.NewProject(t, map[string]string{"topology.yaml": ordersTopology, "orders.csv": "customer,amount\nann,1\n"})
}

func TestAWrongCommandLineIsShownTheRightOne(t *testing.T) {
	t.Parallel()
	p := ordersProject(t)
	for line, want := range map[string]string{
		"state orders":   "an argument is missing\nUsage: rainband state NAME BOLT [KEY]",
		"kill a b c":     "unexpected argument \"b\"\nUsage: rainband kill NAME",
		"dev .":          `unexpected argument "."`,
		"stop orders":    "\tkill\n",
		"deploy":         "\tsubmit\n",
		"test copy [1]":  "`rainband test . COMPONENT`",
		"test . copy {}": `no key "customer"`,
	} {
		p.Run(strings.Fields(line)...).WantStatus(2).WantStderr(want)
	}
	p.Run("dead-letters", "orders").WantStatus(1).WantStderr("knows of no cluster", "`rainband dev`", "--data-dir")
	p.MustRun("--help").WantStdout("Write and run a topology:\n  check-protocol", "Additional Commands:\n  completion")
}

func TestATrialTakesAnObject(t *testing.T) {
	t.Parallel()
	ordersProject(t).MustRun("test", ".", "copy", `{"amount": "2", "note": 0, "customer": "bo"}`).WantStdout(`emit    1    ["bo","2"]`)
}

func TestFilesThatWouldGetTheWrongFormatAreRefused(t *testing.T) {
	t.Parallel()
	p := ordersProject(t)
	p.Write("topology.yaml", strings.NewReplacer(", format: csv", "", "out.jsonl", "out.CSV").Replace(ordersTopology))
	p.Run("validate").WantStatus(2).WantStderr("to pick [customer, amount] by name, set format", "it writes JSON Lines, which is not what a .csv file holds")
}

func TestAComponentThatIsNeverRun(t *testing.T) {
	t.Parallel()
	p := ordersProject(t)
	p.Write("forward.py", "from rainband import Bolt\n\nclass Copy(Bolt):\n    def process(self, tup):\n        self.emit(tup.values)\n")
	p.Write("topology.yaml", strings.Replace(ordersTopology, "pipe: cat, format: tsv", "run: python3 forward.py", 1))
	p.Run("run").WantStatus(1).WantStderr("MyBolt().run()", "goes under `pipe`")
}
