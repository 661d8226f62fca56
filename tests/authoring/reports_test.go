package authoring_test

import (
	"regexp"
	"testing"

	"rainband/tests/testkit"
)

func TestConfigShowsAnUnsetKeyAsNull(t *testing.T) {
	t.Parallel()
	p := testkit.NewProject(t, nil)
	p.MustRun("config", "storm.local.hostname").WantStdout("storm.local.hostname: null\n")
	p.MustRun("config", "storm.local.hostname", "--json").WantStdout(`"storm.local.hostname": null`)
	p.Run("config", "storm.local.host").WantStatus(2).WantStderr(`no key "storm.local.host"`)
}

func TestTheSummaryCallsNoDeadLetterAcked(t *testing.T) {
	t.Parallel()
	for _, guarantee := range []string{"at-least-once", "exactly-once"} {
		p := testkit.NewProject(t, map[string]string{
			"in.txt": "good\nbad\ngood\n",
			"check.py": `from rainband import Bolt
class Check(Bolt):
    def process(self, tup):
        if tup[0] == "bad":
            self.reject(tup, "it is bad")
Check().run()
`,
			"topology.yaml": "name: trial\nguarantee: " + guarantee + `
spouts: {lines: {use: file, with: {path: in.txt}}}
bolts: {check: {run: python3 check.py, inputs: [lines]}}
`,
		})
		summary := p.Run("run").WantStatus(3).WantStderr("3 records read, 1 dead letter\n").Stderr
		if !regexp.MustCompile(`lines +- +3 .*\n +check +2 `).MatchString(summary) {
			t.Errorf("under %s, only the bolt's two inputs should count as acked:\n%s", guarantee, summary)
		}
	}
}
