package python_test

import (
	"testing"

	"rainband/tests/sdkcases"
	"rainband/tests/testkit"
)

var python = sdkcases.Language{
	Interpreter: "python3", Extension: "py",
	Page: "python.md", PageTest: []string{"python3", "-m", "unittest"}, PagePassed: "Ran 2 tests",
}

func TestSDK(t *testing.T) { python.Run(t) }

func TestCoroutinesAnchorToTheirOwnInput(t *testing.T) { python.Concurrent(t, "overlap-async") }

func TestAsyncBoltsConform(t *testing.T) {
	program := testkit.Path("python", "tests", "conformance.py")
	testkit.NewProject(t, nil).MustRun("check-protocol", "--", "python3", program, "--async")
}

func TestAScriptMayShareItsNameWithAModuleThatTracebacksNeed(t *testing.T) {
	project := testkit.NewProject(t, map[string]string{"tokenize.py": `
from rainband import Bolt
class Parse(Bolt):
    def process(self, tup):
        self.emit([int(tup["line"])])
Parse().run()
`})
	project.Write("input.txt", "x\n42\n")
	project.Write("topology.yaml", `
name: shadow
spouts:
  lines: {use: file, with: {path: input.txt}}
bolts:
  parse: {run: python3 tokenize.py, inputs: [lines], outputs: [line]}
  print: {use: stdout, inputs: [parse]}
`)
	project.Run("run").WantStatus(3).WantStdout("42").WantStderr("ValueError: invalid literal")
}

func TestImportingIsLightAndLeavesAScriptItsStdout(t *testing.T) {
	const script = `
import sys
before = set(sys.modules)
import rainband
print("slow:", sorted({"asyncio", "inspect", "logging", "traceback", "typing"} & set(sys.modules) - before))
`
	testkit.NewProject(t, nil).MustRun("exec", "--", "python3", "-c", script).WantStdout("slow: []")
}
