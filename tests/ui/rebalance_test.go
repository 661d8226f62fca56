package ui_test

import (
	"encoding/json"
	"testing"

	"rainband/tests/testkit"
)

func TestARebalanceSplitsTotalsOnlyOnceThatIsTicked(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{
		"count.py": `from rainband import Bolt
class Count(Bolt):
    def process(self, tup): pass
    def finish(self): pass
Count().run()
`,
		"topology.yaml": `name: totals
spouts:
  lines: {pipe: "echo counted; sleep 1000"}
bolts:
  count: {run: python3 count.py, inputs: [lines]}
`,
	})
	dev, site := startDev(t, p)
	dev.WaitForOutput("The cluster is ready")
	p.MustRun("submit", ".")
	testkit.WaitFor(t, "the line to be counted", func() bool {
		var status struct{ Components []struct{ Acked int } }
		err := json.Unmarshal([]byte(p.MustRun("status", "totals", "--json").Stdout), &status)
		return err == nil && len(status.Components) == 2 && status.Components[0].Acked > 0 && status.Components[1].Acked > 0
	})
	b := openBrowser(t, site.link)
	b.press("a", "totals")
	b.press("button", "Rebalance")
	const box = `document.querySelector("input[name=split]")`
	b.waitUntil(box + `?.checkVisibility() === false`)
	b.enter("workers", "2")
	b.waitFor(".refusal", "bolt count keeps totals")
	b.waitUntil(box + `.checkVisibility()`)
	b.eval(`String(` + box + `.click())`)
	b.screenshot("split")
	b.press("dialog button", "Rebalance")
	b.waitFor(".heading", "2 workers")
}
