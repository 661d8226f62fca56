package limits

import (
	"os"
	"strings"
	"testing"

	"rainband/tests/testkit"
)

const (
	messageLimit = 64 << 20
	messageKey   = "rainband.message.max.bytes"
	// messageCap allows for the copies of the largest tuple on its way, and the garbage that they leave.
	messageCap = 3072
)

func childTopology(bolt string) string {
	return fileSpout + "bolts:\n  child: {inputs: [in], outputs: [line], timeout: 10m, retry: {backoff: 1ms}, " + bolt + "}\n" +
		"  out: {use: stdout, inputs: [child]}\n"
}

func TestTheLargestMessagePassesBothWays(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("x", messageLimit-1024)
	p := newProject(t, map[string]string{"topology.yaml": childTopology("run: python3 echo.py"), "in.txt": line + "\n", "echo.py": `
from rainband import Bolt
class Echo(Bolt):
    def process(self, tup):
        self.emit(tup.values)
Echo().run()
`})
	if got := p.run(messageCap, "run").WantStatus(0).Stdout; got != `{"line":"`+line+"\"}\n" {
		t.Errorf("got %d bytes, %.40q", len(got), got)
	}
}

func TestALineLargerThanMemoryIsDeadLettered(t *testing.T) {
	t.Parallel()
	before := "before\n" + strings.Repeat("x", 1<<20)
	p := newProject(t, map[string]string{"topology.yaml": fileSpout + sinks(1), "in.txt": before})
	file, err := os.OpenFile(p.Path("in.txt"), os.O_WRONLY, 0)
	p.must(err)
	_, err = file.WriteAt([]byte("\nafter\n"), smallCap<<20) // the gap takes no disk
	p.must(err)
	p.must(file.Close())
	wantLines(t, p.run(smallCap, "run", "-c", messageKey+"=4194304", "--dead-letters", "dead.jsonl").WantStatus(3).Stdout, "before", "after")
	p.wantDead(1, messageKey, "4194304")
}

// rawBolt speaks Storm's protocol with no library to check what it writes. It calls misbehave for the tuple "bad".
const rawBolt = `
import json, os, sys
def read():
    lines = []
    while (line := sys.stdin.readline()) != "end\n":
        if not line:
            sys.exit()
        lines.append(line)
    return json.loads("".join(lines))
def write(text):
    print(text + "\nend", flush=True)
read()
write(json.dumps({"pid": os.getpid()}))
while True:
    tup = read()
    if tup["stream"] == "__heartbeat":
        write('{"command": "sync"}')
        continue
    emit = '{"command": "emit", "need_task_ids": false, "anchors": ["%s"], "tuple": [' % tup["id"]
    if tup["tuple"] == ["bad"]:
        exec(os.environ["MISBEHAVE"])
    else:
        write(emit + json.dumps(tup["tuple"][0]) + "]}")
    write(json.dumps({"command": "ack", "id": tup["id"]}))
`

func TestAChildsMessagePastALimitFailsOnlyItsRecord(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ code, cause string }{
		"an endless message":       {`sys.stdout.write(emit + '"')` + "\nwhile True: sys.stdout.write('x' * 65536)", "over the limit of 4194304 (" + messageKey},
		"endless lines":            {`sys.stdout.write(emit)` + "\nwhile True: sys.stdout.write('1,\\n' * 65536)", "over the limit of 4194304 (" + messageKey},
		"nesting beside the tuple": {`write('{"command": "log", "msg": ' + "[" * 1000000 + "]" * 1000000 + "}")`, "depth"},
		"nesting":                  {`write(emit + "[" * 1000000 + "]" * 1000000 + "]}")`, "nested more than 500 deep"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, map[string]string{"topology.yaml": childTopology("run: python3 raw.py"), "raw.py": rawBolt, "in.txt": "a\nbad\nb\n"})
			p.Setenv("MISBEHAVE", c.code)
			wantLines(t, p.run(smallCap, "run", "-c", messageKey+"=4194304", "--dead-letters", "dead.jsonl").WantStatus(3).Stdout, "a", "b")
			p.wantDead(1, c.cause)
		})
	}
}

func TestNestingInAFile(t *testing.T) {
	t.Parallel()
	record := func(depth int) string { return `{"v":` + nested(depth) + "}\n" }
	p := newProject(t, map[string]string{
		"topology.yaml": "spouts:\n  in: {use: file, with: {path: in.txt, format: jsonl}, outputs: [v]}\n" +
			"bolts:\n  out: {use: stdout, inputs: [{from: in, fields: [v]}]}\n",
		"in.txt": record(501) + record(5_000_000) + record(500),
	})
	if got := p.run(smallCap, "run", "--dead-letters", "dead.jsonl").WantStatus(3).Stdout; got != record(500) {
		t.Errorf("got %d lines, %.40q", len(testkit.Lines(got)), got)
	}
	p.wantDead(2, "nested more than 500 deep")
}
