package languages

import (
	"maps"
	"regexp"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

const awkwardText = "\ufeffThe \"quoted\" THE it's\r\n" +
	"\r\n" +
	"  红楼梦\u3000红楼梦，É\u00a0é\u2028🌧️ 👩‍👩‍👧\r\n" +
	"-n -e * $(id) `id` $HOME \\n back\\ %s\r\n" +
	"end\n" +
	"1.0\t007 null\rNaN\v9007199254740993 {\"a\":[1]}\n" +
	"the last line has no end"

var awkwardCounts = map[string]int{
	"the": 3, `"quoted"`: 1, "it's": 1, "红楼梦": 1, "红楼梦，É": 1, "é": 1, "🌧️": 1, "👩‍👩‍👧": 1,
	"-n": 1, "-e": 1, "*": 1, "$(id)": 1, "`id`": 1, "$home": 1, `\n`: 1, `back\`: 1, "%s": 1, "end": 2,
	"1.0": 1, "007": 1, "null": 1, "nan": 1, "9007199254740993": 1, `{"a":[1]}`: 1,
	"last": 1, "line": 1, "has": 1, "no": 1,
}

func TestEverySplitStepGivesTheSameCounts(t *testing.T) {
	example := testkit.Path("examples", "languages")
	topology := testkit.CopyProject(t, example).Read("topology.yaml")
	steps := regexp.MustCompile(`(?:run|pipe): .*split\.(\w+)`).FindAllStringSubmatch(topology, -1)
	if len(steps) != 6 {
		t.Fatalf("the example has %d split steps: %q", len(steps), steps)
	}
	for _, step := range steps {
		t.Run(step[1], func(t *testing.T) {
			t.Parallel()
			project := offline(t, testkit.CopyProject(t, example))
			project.Setenv("LC_ALL", "C")
			project.Write("topology.yaml", strings.Replace(topology, steps[0][0], step[0], 1))
			project.Write("in.txt", awkwardText)
			counts := map[string]int{}
			type record struct {
				Word  string
				Count int
			}
			for _, record := range testkit.Records[record](t, project.MustRun("run", ".", "--var", "input=in.txt").Stdout) {
				counts[record.Word] += record.Count
			}
			if !maps.Equal(counts, awkwardCounts) {
				t.Errorf("got\n%#v\nwant\n%#v", counts, awkwardCounts)
			}
		})
	}
}

func TestPolyglotExample(t *testing.T) {
	t.Parallel()
	result := offline(t, testkit.CopyProject(t, testkit.Path("examples", "polyglot"))).MustRun("run", ".")
	wantText(t, result.Stdout, `{"rank":1,"country":"JP","orders":2,"sales":"225.00","share":"52%"}
{"rank":2,"country":"BR","orders":2,"sales":"110.70","share":"26%"}
{"rank":3,"country":"NO","orders":2,"sales":"93.00","share":"22%"}
`)
	result.WantStderr("the quantity is not a positive integer")
}
