package pipe

import (
	"testing"

	"rainband/tests/fuzzkit"
)

// Commands are only read here, never run.
func FuzzCommandsAreCheckedAlike(f *testing.F) {
	seeds := []string{
		"tr A-Z a-z | grep -v x", "sort | uniq -c", `awk '{n++} END {print n}'`, "while read -r l; do echo \"$l\"; done < f",
		"{ cut -f1 || true; } |& (LC_ALL=C env -i sed 's/a/b/') && ! grep y", "cat <<E | xargs -n1\n$(head -1)\nE",
	}
	fuzzkit.Run(f, 1500, seeds, func(t *testing.T, command []byte) {
		_, syntaxFault := parseBash(string(command))
		asSpout, scoped := CheckSpout(Spec{Command: string(command)}), Check(Spec{Command: string(command), Scope: ScopeAll})
		unscoped := Check(Spec{Command: string(command)})
		if (asSpout == nil) != (scoped == nil) || (scoped != nil && unscoped == nil) || (syntaxFault != nil && asSpout == nil) {
			t.Fatalf("Bash says %v; as a spout %v; with a scope %v; without one %v", syntaxFault, asSpout, scoped, unscoped)
		}
	})
}
