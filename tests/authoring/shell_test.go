package authoring_test

import (
	"fmt"
	"slices"
	"testing"

	"rainband/tests/testkit"
)

const ticking = `name: ticking
spouts:
  ticks: {pipe: 'while echo tick; do sleep 1; done', outputs: ['a"<b>']}
bolts:
  end: {pipe: cat, parallelism: 2, inputs: [{from: ticks, fields: ['a"<b>']}]}
`

func TestTheGraphIsPrintedAsMermaid(t *testing.T) {
	const want = `flowchart LR
  c1["end ×2"]
  c2(["ticks"])
  c2 -->|"fields (a#34;#60;b#62;)"| c1
`
	if got := testkit.NewProject(t, map[string]string{"topology.yaml": ticking}).MustRun("validate", "--graph").Stdout; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestCompletion(t *testing.T) {
	p := testkit.NewProject(t, map[string]string{"topology.yaml": ticking})
	p.Setenv("RAINBAND_NIMBUS_PORT", fmt.Sprint(testkit.FreePort(t)))
	offers := func(want []string, words ...string) {
		t.Helper()
		var got []string
		// Completion offers nothing when the cluster is slow to answer.
		testkit.WaitFor(t, fmt.Sprintf("an offer for %q", words), func() bool {
			lines := testkit.Lines(p.MustRun(append([]string{"__complete"}, words...)...).Stdout)
			got = lines[:len(lines)-1] // The last is for the shell.
			return len(got) > 0 || want == nil
		})
		if !slices.Equal(got, want) {
			t.Errorf("%q offers %q, want %q", words, got, want)
		}
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		p.MustRun("completion", shell).WantStdout("__complete")
	}
	offers([]string{"ticks", "end"}, "test", ".", "")
	offers(nil, "kill", "")
	offers([]string{"debug"}, "log-level", "ticking", "d")
	offers([]string{"warn"}, "log-level", "--daemon", "all", "w")
	offers([]string{"nimbus"}, "log-level", "--daemon", "n")
	offers([]string{"nimbus.port"}, "config", "ui.port", "nimbus.po")
	offers([]string{"ruby"}, "init", "--lang", "r")

	p.StartDev("-c", "ui.port=0")
	p.MustRun("submit", ".")
	offers([]string{"ticking"}, "kill", "")
	offers(nil, "status", "x")
	offers([]string{"end", "ticks"}, "logs", "ticking", "")
	offers([]string{"ticks"}, "tap", "ticking", "t")
	offers([]string{"end"}, "state", "ticking", "")
	offers([]string{"end"}, "tap", "ticking", "ticks", "--to", "")
}
