package pipe

import (
	"strings"
	"testing"
)

func TestCommandsThatWorkAcrossLinesNeedAScope(t *testing.T) {
	for command, culprit := range map[string]string{
		"sort":                             "`sort`",
		"tr a b | /usr/bin/uniq -c":        "`uniq`",
		"LC_ALL=C env -i A=b 'wc' -l":      "`wc`",
		`cd . && (cat | timeout 5 \head)`:  "`head`",
		`echo "$(tail -1)"`:                "`tail`",
		"sh -c 'cat | sort'":               "`sort`",
		"awk '{n++} END {print n}'":        "END",
		"gawk -F, '{n++}END{print n}'":     "END",
		`awk "NR > 1"`:                     "NR",
		"awk '!seen[$0]++'":                "!seen[$0]++",
		"grep -vc x":                       "grep -vc",
		"sed 1d":                           "sed 1d",
		"jq -s add":                        "jq -s",
		"while read -r l; do :; done | wc": "`wc`",
	} {
		err := Check(Spec{Command: command})
		if err == nil || !strings.Contains(err.Error(), culprit) || !strings.Contains(err.Error(), "scope: all") {
			t.Errorf("%s: got %v, want it to name %s", command, err, culprit)
		}
		for _, err := range []error{
			Check(Spec{Command: command, Scope: ScopeBatch}), Check(Spec{Command: command, Scope: ScopeAll}), CheckSpout(Spec{Command: command}),
		} {
			if err != nil {
				t.Errorf("%s: %v", command, err)
			}
		}
	}
}

func TestCommandsThatWorkLineByLineNeedNone(t *testing.T) {
	for _, command := range []string{
		"tr A-Z a-z", "grep -i sort", "sed 's/head/tail/'", "echo wc # sort", "cut -c 1-3", "jq -c .",
		`awk '$1 == "END" { print "NR" }'`, "awk '/END/ {print}'", "awk '/APPEND/{print NF}'", "awk '/NR/'",
		`while IFS= read -r l; do echo "$l" | wc -c; done`, "xargs -n1 wc -l", `grep -F "$(sort <words.txt)"`,
	} {
		if err := Check(Spec{Command: command}); err != nil {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func TestMistakesInASpec(t *testing.T) {
	for want, spec := range map[string]Spec{
		"empty":            {Command: " "},
		"bash cannot read": {Command: "tr 'a"},
		`"csv"`:            {Command: "cat", Out: "csv"},
		`"some"`:           {Command: "cat", Scope: "some"},
		"bool, float, int": {Command: "cat", Types: map[string]string{"n": "number"}},
	} {
		if err := Check(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", spec, err, want)
		}
	}
}
