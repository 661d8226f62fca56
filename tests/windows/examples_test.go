package windows

import (
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func example(t *testing.T, name string) *testkit.Project {
	t.Parallel()
	return testkit.CopyProject(t, testkit.Path("examples", name))
}

func TestTheErrorRateExample(t *testing.T) {
	result := example(t, "error-rate").MustRun("run").WantStderr("14:00:59+02:00")
	wantLines(t, testkit.Lines(result.Stdout),
		`{"minute":"2024-05-01T12:00Z","url":"/","requests":1,"errors":0}`,
		`{"minute":"2024-05-01T12:00Z","url":"/cart","requests":3,"errors":2}`,
		`{"minute":"2024-05-01T12:01Z","url":"/","requests":2,"errors":0}`,
		`{"minute":"2024-05-01T12:01Z","url":"/cart","requests":1,"errors":0}`,
		`{"minute":"2024-05-01T12:02Z","url":"/","requests":2,"errors":1}`)
}

func TestTheJoinExample(t *testing.T) {
	wantLines(t, testkit.Lines(example(t, "join").MustRun("run").Stdout),
		`{"order":1001,"item":"umbrella","cents":1850}`,
		`{"order":1002,"item":"boots","cents":6400}`,
		`{"order":1004,"item":"raincoat","cents":9900}`,
		`{"order":1003,"only_in":"orders","value":"barometer"}`,
		`{"order":1004,"only_in":"payments","value":9900}`,
		`{"order":1007,"only_in":"payments","value":500}`)
}

func TestTheJoinExampleGivesUpAfterItsTTL(t *testing.T) {
	const unpaid = `{"order":1003,"only_in":"orders","value":"barometer"}`
	p := example(t, "join")
	p.Write("payments.jsonl", "")
	p.Write("topology.yaml", strings.NewReplacer("ttl: 1h", "ttl: 200ms", `payments.jsonl}",`, `payments.jsonl}", follow: true,`).Replace(p.Read("topology.yaml")))
	run := p.Start("run")
	run.WaitForOutput(unpaid)
	if stdout := run.Interrupt().WantStatus(0).Stdout; strings.Count(stdout, unpaid) != 1 || len(testkit.Lines(stdout)) != 4 {
		t.Errorf("each of four orders should be reported once:\n%s", stdout)
	}
}
