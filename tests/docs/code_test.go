package docs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

// languages says, for each label of a block, what to call its file if the page does not, and how to run that.
var languages = map[string]struct{ file, run string }{
	"python": {"snippet.py", "python3"},
	"js":     {"snippet.js", "node"},
	"ruby":   {"snippet.rb", "ruby"},
	"go":     {"snippet/main.go", "go run"},
	"bash":   {"snippet.sh", "bash"},
}

var (
	isSpout     = regexp.MustCompile(`Spout\)|(?:extends |Rainband::|Run)Spout\b|run_spout`)
	isBolt      = regexp.MustCompile(`Bolt\)|(?:extends |Rainband::|Run)Bolt\b|run_bolt`)
	fieldRead   = regexp.MustCompile(`(?:tup\[|\.[gG]et\(|column\()[":](\w+)`)
	outputsKey  = regexp.MustCompile("`outputs: ([^`]+)`")
	testCommand = regexp.MustCompile("`rainband (exec -- [^`]+)`")
)

// wholeProgram puts a Python method that stands alone into a bolt.
func wholeProgram(b block) string {
	if b.language != "python" || !strings.HasPrefix(b.text, "def ") {
		return b.text
	}
	return "from rainband import Bolt\nclass It(Bolt):\n    " + strings.ReplaceAll(b.text, "\n", "\n    ") + "\nIt().run()\n"
}

// runCode runs a block as what it is: part of Rainband, a test, a component, or another program.
func runCode(t *testing.T, b block, page []block) {
	project := testkit.NewProject(t, nil)
	for _, other := range page {
		if other.file() != "" {
			project.Write(other.file(), other.text)
		}
	}
	file, code := cmp.Or(b.file(), languages[b.language].file), wholeProgram(b)
	project.Write(file, code)
	command := languages[b.language].run + " ./" + file
	switch {
	case strings.HasPrefix(file, "daemon/"):
		compileInRepository(t, project, file)
	case strings.Contains(path.Base(file), "test"):
		match := testCommand.FindStringSubmatch(b.lead)
		if match == nil {
			t.Fatal("the sentence before a test must give the `rainband exec` command that runs it")
		}
		result := project.MustRun(strings.Fields(match[1])...)
		if none := regexp.MustCompile(`Ran 0 tests|\b0 runs|tests 0\b|no tests to run`).FindString(result.Stdout + result.Stderr); none != "" {
			t.Errorf("%s: %s", match[0], none)
		}
	case isBolt.MatchString(code):
		tryComponent(project, b, aroundBolt(project, command, code)).WantStatus(0).WantStdout("ack ")
	case isSpout.MatchString(code):
		tryComponent(project, b, "spouts: {it: {run: "+command+", OUTPUTS}}").WantStatus(0).WantStdout("emit ")
	default:
		project.MustRun(append([]string{"exec", "--"}, strings.Fields(command)...)...)
	}
}

// aroundBolt returns a topology around a bolt, and gives the project a tuple for it, with the fields that its code reads.
func aroundBolt(project *testkit.Project, command, code string) string {
	fields := []string{}
	for _, match := range fieldRead.FindAllStringSubmatch(code, -1) {
		if !slices.Contains(fields, match[1]) {
			fields = append(fields, match[1])
		}
	}
	if len(fields) == 0 {
		fields = []string{"value"}
	}
	project.Write("tuple", `["rain"`+strings.Repeat(`, "rain"`, len(fields)-1)+"]\n")
	keys := fmt.Sprintf("run: %s, OUTPUTS, inputs: [{from: source, fields: [%s]}]", command, fields[0])
	if strings.Contains(strings.ToLower(code), "state") {
		keys += ", state: true"
	}
	if strings.Contains(strings.ToLower(code), "window") {
		keys += ", window: {length: 1m}"
	}
	return fmt.Sprintf("spouts: {source: {run: cat, outputs: [%s]}}\nbolts: {it: {%s}}", strings.Join(fields, ", "), keys)
}

// tryComponent tries the component `it` with the outputs that its page gives, or else with ever more fields.
func tryComponent(project *testkit.Project, b block, topology string) (result testkit.Result) {
	choices := []string{"[a]", "[a, b]", "[a, b, c]", "[a, b, c, d]"}
	if match := outputsKey.FindStringSubmatch(b.lead); match != nil {
		choices = match[1:]
	}
	for _, outputs := range choices {
		project.Write("topology.yaml", strings.Replace(topology, "OUTPUTS", "start_timeout: 2m, outputs: "+outputs, 1))
		project.Stdin = strings.NewReader(project.Read("tuple"))
		if result = project.Run("test", ".", "it", "--wait", "2m"); result.Status == 0 {
			break
		}
	}
	return result
}

// compileInRepository builds a file as if it were at its path in the repository.
func compileInRepository(t *testing.T, project *testkit.Project, file string) {
	overlay, err := json.Marshal(mapping{"Replace": mapping{testkit.Path(file): project.Path(file)}})
	if err != nil {
		t.Fatal(err)
	}
	project.Write("overlay.json", string(overlay))
	project.RunProgram("go", "build", "-C", testkit.Path(), "-overlay", project.Path("overlay.json"), "./"+path.Dir(file)).WantStatus(0)
}

func TestCodeRuns(t *testing.T) {
	t.Parallel()
	eachBlock(t, func(t *testing.T, b block) { runCode(t, b, blocksOf(t, b.page)) }, slices.Collect(maps.Keys(languages))...)
}

// The README shows the topology and its Python bolt. The Node bolt that it names is on Node's page.
func TestTheExampleOfTheReadme(t *testing.T) {
	t.Parallel()
	first := func(page, language string) string {
		for _, b := range blocksOf(t, page) {
			if b.language == language {
				return b.text
			}
		}
		t.Fatalf("%s has no block of %s", page, language)
		return ""
	}
	result := testkit.NewProject(t, map[string]string{
		"topology.yaml": first("README.md", "yaml"), "count.py": first("README.md", "python"), "split.js": first("docs/node.md", "js"),
		"book.txt": "Light rain\nheavy RAIN\n",
	}).MustRun("run")
	want := []string{`{"word":"rain","count":2}`, `{"word":"light","count":1}`, `{"word":"heavy","count":1}`}
	if why := difference(want, result.Stdout, ""); why != "" {
		t.Error(why)
	}
}
