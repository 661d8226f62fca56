package nimbus_test

import (
	"fmt"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func TestTotalsInMemoryAreNotSplitUnasked(t *testing.T) {
	t.Parallel()
	m, _ := startDev(t)
	const topology = `name: totals
spouts:
  lines: {pipe: "echo one; %s"}
bolts:
  count: {pipe: wc -l, scope: all, inputs: [lines], outputs: [count]}
  print: {use: stdout, inputs: [count]}
`
	m.Write("totals/topology.yaml", fmt.Sprintf(topology, "sleep 1000"))
	m.MustRun("submit", "totals")
	testkit.WaitFor(t, "the line to be counted", func() bool {
		return report[struct{ Components []struct{ Acked int } }](m, "status", "totals").Components[0].Acked > 0
	})
	m.Write("totals/topology.yaml", fmt.Sprintf(topology, "echo two"))
	m.Run("rebalance", "totals", "-n", "2").WantStatus(1).WantStderr("bolt count keeps totals", "--split-totals")
	m.Run("update", "totals").WantStatus(1).WantStderr("bolt count keeps totals", "--split-totals")

	m.MustRun("update", "totals", "--split-totals")
	testkit.WaitFor(t, "a total from each version", func() bool {
		return strings.Count(m.MustRun("logs", "totals", "print").Stdout, `{"count":`) == 2
	})
	m.awaitStatus("totals", "end", func(s status) bool { return s.Ended })
	m.MustRun("rebalance", "totals", "-n", "2") // the totals were whole
}
