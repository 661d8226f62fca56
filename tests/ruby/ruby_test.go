package ruby_test

import (
	"testing"

	"rainband/tests/sdkcases"
	"rainband/tests/testkit"
)

func TestSDK(t *testing.T) {
	sdkcases.Language{
		Interpreter: "ruby", Extension: "rb",
		Page: "ruby.md", PageTest: []string{"ruby", "words_test.rb"}, PagePassed: "2 runs",
	}.Run(t)
}

func TestTheShimNeverGuessesTaskIDsThatAreUsedLate(t *testing.T) {
	project := testkit.CopyProject(t, "testdata")
	project.Write("input.txt", "a\nb\n")
	project.Write("topology.yaml", `
name: late
spouts:
  lines: {use: file, with: {path: input.txt}}
bolts:
  late: {run: ruby storm_components.rb late, inputs: [lines], outputs: [line]}
  print: {use: stdout, inputs: [late]}
`)
	project.MustRun("shims", ".")
	project.MustRun("run").WantStderr("first used after their emit had gone", "went to print")
}
