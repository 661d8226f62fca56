package languages

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

const upperBolt = `class Upper extends Bolt { process(tup) { this.emit([tup.get("line").toUpperCase()]); } }
new Upper().run();`

func TestNodeFindsTheSDKWithNothingInstalled(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"require":        {"main.js": `const { Bolt } = require("rainband");` + upperBolt},
		"import":         {"main.mjs": `import { Bolt } from "rainband"; import "rainband/testing";` + upperBolt},
		"type module":    {"main.js": `import { Bolt } from "rainband";` + upperBolt, "package.json": `{"type": "module"}`},
		"dynamic import": {"main.js": `import("rainband").then(({ Bolt }) => {` + upperBolt + `});`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			main := "main.js"
			if files[main] == "" {
				main = "main.mjs"
			}
			files["topology.yaml"], files["in.txt"] = oneBolt("run: node "+main), "rain\n"
			project := testkit.NewProject(t, files)
			project.Setenv("XDG_CACHE_HOME", project.Home+`/a "quoted" cache`)
			wantText(t, project.MustRun("run", ".").Stdout, `{"value":"RAIN"}`+"\n")
		})
	}
}

func TestNodeKeepsEveryKindOfPrintOutOfTheProtocol(t *testing.T) {
	t.Parallel()
	result := testkit.NewProject(t, map[string]string{"topology.yaml": oneBolt("run: node main.js"), "in.txt": "a\n", "main.js": `
process.stdout.write("before loading ");
const { Bolt } = require("rainband");
const forged = (by) => '{"command":"emit","tuples":[["' + by + '"]]}\nend\n';
new (class extends Bolt {
  process() {
    console.log(forged("console"));
    process.stdout.write(forged("stream"));
    require("node:fs").writeSync(1, forged("descriptor"));
    require("node:child_process").execFileSync("printf", ["%s", forged("child")], { stdio: "inherit" });
    require("node:child_process").execFileSync("cat", { stdio: "inherit" }); // it would wait for ever on the real stdin
    this.emit(["real"]);
  }
})().run();`}).MustRun("run", ".")
	wantText(t, result.Stdout, `{"value":"real"}`+"\n")
	result.WantStderr("before loading", "console", "stream", "descriptor", "child")
}

// The last line's handler releases the others, so the run ends only if all four are in flight at once.
func TestNodeAnchorsOverlappingHandlersToTheirOwnTuples(t *testing.T) {
	t.Parallel()
	result := testkit.NewProject(t, map[string]string{
		"topology.yaml": oneBolt("run: node main.js", "concurrency: 4", "batch: {max: 1}", "retry: {attempts: 1}"),
		"in.txt":        "a\nbad\nc\nd\n",
		"main.js": `
const { Bolt } = require("rainband");
let release, started = 0;
const all = new Promise((resolve) => (release = resolve));
new (class extends Bolt {
  async process({ values: [line] }) {
    this.emit([line + " before"]);
    if (++started === 4) release();
    await all;
    this.emit([line + " after"]);
    if (line === "bad") throw new Error("a bad line");
  }
})().run();`,
	}).Run("run", ".", "--dead-letters", "dead.jsonl").WantStatus(3)
	var values []string
	for _, record := range testkit.Records[struct{ Value string }](t, result.Stdout) {
		values = append(values, record.Value)
	}
	slices.Sort(values)
	wantText(t, strings.Join(values, ","), "a after,a before,c after,c before,d after,d before")
}

// Storm's own library is the reference: the same components must behave alike on it and on the shim.
func TestStormComponentsRunAlikeOnTheShim(t *testing.T) {
	for name, library := range map[string]string{"Storm": testkit.StormLibraries(t) + "/storm.js", "shim": testkit.Path("node/shims/storm.js")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := testkit.CopyProject(t, "testdata/storm")
			project.RunProgram("cp", library, "storm.js").WantStatus(0)
			run := project.Start("run", ".")
			run.WaitForOutput("all acked after 1 fail")
			lines := testkit.Lines(run.Interrupt().WantStatus(0).Stdout)
			slices.Sort(lines)
			wantText(t, strings.Join(lines, "\n"), `{"word":"a"}
{"word":"b"}
{"word":"flaky"}
{"word":"ticked"}
{"word":"went to print"}`)
		})
	}
}

// examples returns the blocks of code in a language on a page of the manual.
func examples(t *testing.T, page, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(readFile(t, "docs", page), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// manualProject has a file for each of a page's examples, named by the comment on its first line.
func manualProject(t *testing.T, page, language, spout, bolt string) *testkit.Project {
	t.Helper()
	files := map[string]string{"topology.yaml": `name: manual
spouts:
  sentences: {run: ` + spout + `, outputs: [line]}
bolts:
  split: {run: ` + bolt + `, inputs: [sentences], outputs: [word]}
  print: {use: stdout, inputs: [split]}
`}
	for _, block := range examples(t, page, language) {
		name, _, _ := strings.Cut(strings.TrimPrefix(block, "// "), "\n")
		files[name] = block
	}
	return testkit.NewProject(t, files)
}

const manualWords = `{"word":"light"}
{"word":"rain"}
{"word":"heavy"}
{"word":"rain"}
`

func TestTheExamplesOfTheNodeManual(t *testing.T) {
	t.Parallel()
	project := manualProject(t, "node.md", "js", "node sentences.mjs", "node split.js")
	wantText(t, project.MustRun("run", ".").Stdout, manualWords)
	project.MustRun("exec", "--", "node", "--test", "--test-reporter=tap").WantStdout("# pass 1")
}
