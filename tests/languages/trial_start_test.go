package languages

import (
	"testing"

	"rainband/tests/testkit"
)

func TestTryingAChildThatCannotStartGivesItsLastWords(t *testing.T) {
	t.Parallel()
	project := testkit.NewProject(t, map[string]string{
		"broken.sh": "echo 'no such module' >&2; exit 4\n",
		"topology.yaml": `
spouts: {source: {run: sh broken.sh, outputs: [a]}}
bolts: {sink: {run: sh broken.sh, inputs: [source]}}
`,
	})
	project.Run("test", ".", "source").WantStatus(1).WantStderr("no such module", "exit status 4")
	project.Run("test", ".", "sink", "rain").WantStatus(1).WantStderr("no such module", "exit status 4")
}
