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

func TestImportingIsLightAndLeavesAScriptItsStdout(t *testing.T) {
	const script = `
import sys
before = set(sys.modules)
import rainband
print("slow:", sorted({"asyncio", "inspect", "logging", "traceback", "typing"} & set(sys.modules) - before))
`
	testkit.NewProject(t, nil).MustRun("exec", "--", "python3", "-c", script).WantStdout("slow: []")
}
