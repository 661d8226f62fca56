package connectors

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

func zip(text string) string {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return zipped.String()
}

func (r *rig) add(name, text string) {
	file, err := os.OpenFile(r.Path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	r.must(err)
	_, err = file.WriteString(text)
	r.must(err)
	r.must(file.Close())
}

func TestAFollowedLogIsCopiedExactlyThroughKillsAndRotations(t *testing.T) {
	r := newRig(t, "exactly-once", "use: file, with: {path: app.log, follow: true}", saveToFile)
	const step = 5000
	written := 0
	write := func() {
		r.add("app.log", numbered(written+1, written+step))
		written += step
	}
	for round := range 6 {
		run := r.start()
		write()
		r.awaitSaved(run, written)
		write()
		visible := r.Read("out.jsonl")
		run.Kill()
		if !strings.HasPrefix(r.Read("out.jsonl"), visible) {
			t.Fatal("output was taken back")
		}
		switch rotated := fmt.Sprint("app.log-", round); round % 3 {
		case 0:
			r.must(os.Rename(r.Path("app.log"), r.Path(rotated)))
		case 1:
			r.Write(rotated+".gz", zip(r.Read("app.log")))
			r.must(os.Truncate(r.Path("app.log"), 0))
		}
	}
	run := r.start()
	write()
	r.awaitSaved(run, written)
	run.Interrupt().WantStatus(0)
	r.wantSaved(numbered(1, written))
}

func TestAGlobOfCSVGivesTypedFieldsAndPlacesItsBadRows(t *testing.T) {
	r := newRig(t, "at-least-once", `use: file, outputs: [city, mm], with: {path: "rain/*", format: csv, types: {mm: float}}`, saveToFile)
	r.Write("rain/1.csv", "mm,city\r\n1.5,\"Bergen, NO\"\r\nwet,Cork\r\n")
	r.Write("rain/2.csv.gz", zip("day,city,mm\n1,Lima,0\n"))
	r.start().Wait().WantStatus(3)
	if got, want := r.Read("out.jsonl"), `{"city":"Bergen, NO","mm":1.5}`+"\n"+`{"city":"Lima","mm":0.0}`+"\n"; got != want {
		t.Errorf("got %s", got)
	}
	r.wantDead(`rain/1.csv:3: mm: "wet" is not a finite float`)
}

func TestAReplacedFileFailsAResumedRun(t *testing.T) {
	r := newRig(t, "exactly-once", readFile, saveToFile)
	r.Write("in.txt", "a\n")
	r.start().Wait().WantStatus(0)
	r.add("in.txt", "b\n")
	r.start().Wait().WantStatus(0)
	r.Write("in.txt", "c\nd\ne\n")
	r.start().Wait().WantStatus(1).WantStderr("in.txt", "truncated or replaced")
	r.wantSaved("a\nb\n")
}

func TestStdinThatWasReadSurvivesAKill(t *testing.T) {
	r := newRig(t, "exactly-once", `use: file, with: {path: "-"}`, saveToFile)
	r.Write("topology.yaml", strings.NewReplacer("ms: 50", "ms: 3600000", "bolts:\n", "bolts:\n  show: {use: stdout, inputs: [in]}\n").
		Replace(r.Read("topology.yaml")))
	reader, writer, err := os.Pipe()
	r.must(err)
	r.Stdin = reader
	run := r.start()
	_, err = io.WriteString(writer, "a\n\xff\nb\n")
	r.must(err)
	run.WaitForOutput(`{"line":"b"}`)
	run.Kill()
	r.must(writer.Close())
	r.Stdin = strings.NewReader(zip("c\n"))
	r.start().Wait().WantStatus(3)
	r.wantSaved("a\nb\nc\n")
	r.wantDead("stdin:2: text is not valid UTF-8")
}

func TestARollbackDoesNotRunAPipeAgain(t *testing.T) {
	r := newRig(t, "exactly-once", `outputs: [line], pipe: "bash count.sh"`, saveToFile)
	r.Write("count.sh", "echo >>runs; n=0; until [ -e healed ]; do seq $((n + 1)) $((n += 100)); sleep 0.002; done; seq $((n + 1)) $((n += 100)); echo $n >total")
	r.Write("flaky.sh", "until [ -s out.jsonl ]; do sleep 0.01; done; if mkdir failed; then exit 1; fi; touch healed")
	r.add("topology.yaml", `  flaky: {outputs: [line], pipe: "bash flaky.sh"}`)
	r.start().Wait().WantStatus(0).WantStderr("rolling back")
	r.start().Wait().WantStatus(0)
	r.wantSaved(numbered(1, testkit.Records[int](t, r.Read("total"))[0]))
	if runs := len(r.Read("runs")); runs != 1 {
		t.Errorf("the command ran %d times", runs)
	}
}

func TestBadOptionsAreRefusedBeforeRunning(t *testing.T) {
	for spout, want := range map[string]string{
		"use: file, with: {path: in.txt, format: csv}":                "add outputs",
		"use: file, with: {path: in.txt, encoding: klingon}":          `the encoding "klingon" is unknown`,
		"use: file, with: {path: in.txt, start: end}":                 "add follow: true",
		"use: file, with: {path: in.txt, types: {n: int}}":            "types names n",
		"use: file, with: {path: in.txt, optional: n}":                "optional names n",
		"use: file, parallelism: 2, with: {path: in.txt, follow: on}": "only one task",
		"use: socket":                                "either listen or connect",
		"use: socket, with: {listen: 70000}":         "HOST:PORT",
		"use: socket, with: {listen: ':9000'}":       "add token",
		"use: http, with: {listen: '0.0.0.0:9000'}":  "add token",
		"use: http, with: {listen: 9000, token: ''}": "token is empty",
	} {
		t.Run(spout, func(t *testing.T) {
			r := newRig(t, "at-least-once", spout, saveToFile)
			r.Write("in.txt", "")
			r.Run("validate").WantStatus(2).WantStderr(want)
		})
	}
}
