package limits

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"rainband/tests/testkit"
)

const overMemory = "over the limit of 200 MiB; if it needs more, raise `memory` on the component"

// Each hog takes 300 MiB and hangs, the first time that it meets the line 7.
var hogs = map[string]string{
	"hog.py": `
import os, time
from rainband import Bolt
class Hog(Bolt):
    def process(self, tup):
        if os.environ.get("COUNT"):
            self.state["n"] = self.state.get("n", 0) + 1
        if tup.values[0] == "7" and not os.path.exists("met"):
            if not os.environ.get("ALWAYS"):
                os.mkdir("met")
            held = b"x" * (300 << 20)
            time.sleep(3600)
        self.emit([str(self.state["n"] - 1)] if os.environ.get("COUNT") else tup.values)
Hog().run()
`,
	"hog.js": `
const fs = require("fs");
const { Bolt } = require("rainband");
class Hog extends Bolt {
  async process(tup) {
    if (tup.values[0] === "7" && !fs.existsSync("met")) {
      fs.mkdirSync("met");
      this.held = Buffer.alloc(300 << 20, "x");
      await new Promise((resolve) => setTimeout(resolve, 3600e3));
    }
    this.emit(tup.values);
  }
}
new Hog().run();
`,
	// No one of its processes is over the limit.
	"hog.sh": `#!/bin/sh
while read -r line; do
  if [ "$line" = 7 ] && mkdir met 2>/dev/null; then
    for _ in 1 2 3; do python3 -c 'import time; held = b"x" * (100 << 20); time.sleep(3600)' & done
    wait
  fi
  echo "$line"
done
`,
	"neighbour.py": `
from rainband import Bolt
class Neighbour(Bolt):
    def initialize(self, conf, context):
        open("starts", "a").write("started\n")
    def process(self, tup):
        pass
Neighbour().run()
`,
	"in.txt": repeat(20, "%d\n"),
}

func hogProject(t *testing.T, bolt string) project {
	t.Helper()
	p := newProject(t, hogs)
	p.Write("topology.yaml", childTopology(bolt)+"  neighbour: {run: python3 neighbour.py, inputs: [in], memory: 200MiB}\n")
	return p
}

func TestAChildOverItsMemoryIsRestartedAlone(t *testing.T) {
	t.Parallel()
	for name, bolt := range map[string]string{
		"Python":        "run: python3 hog.py, memory: 200MiB",
		"Node":          "run: node hog.js, memory: 200MiB",
		"Go":            "run: ./hog, config: {rainband.child.memory.max.bytes: 209715200}",
		"a whole group": "pipe: ./hog.sh, memory: 200MiB",
	} {
		t.Run(name, func(t *testing.T) {
			p := hogProject(t, bolt)
			if name == "Go" {
				p.RunProgram("go", "build", "-C", testkit.Path(), "-o", p.Path("hog"), "./tests/limits/testdata/hog").WantStatus(0)
			}
			result := p.run(2048, "run").WantStatus(0).WantStderr("child[1] error: `", "` was killed: it held", overMemory)
			wantLines(t, result.Stdout, testkit.Lines(hogs["in.txt"])...)
			if starts := p.Read("starts"); starts != "started\n" {
				t.Errorf("the neighbour's starts are %q, want one", starts)
			}
		})
	}
}

func TestAPipeSpoutOverItsMemoryIsStartedAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, hogs)
	p.Write("topology.yaml", "spouts:\n  in: {pipe: ./hog.sh < in.txt, memory: 200MiB}\n"+sinks(1))
	wantLines(t, p.run(2048, "run").WantStatus(0).WantStderr(overMemory).Stdout, testkit.Lines(hogs["in.txt"])...)
}

func TestStateIsExactAfterAKillForMemory(t *testing.T) {
	t.Parallel()
	p := hogProject(t, "run: python3 hog.py, memory: 200MiB, state: true, env: {COUNT: 1}")
	p.Write("topology.yaml", strings.Replace(p.Read("topology.yaml"), "inputs: [in]", "inputs: [{from: in, grouping: global}]", 1))
	wantLines(t, p.run(2048, "run").WantStatus(0).WantStderr(overMemory).Stdout, testkit.Lines(hogs["in.txt"])...)
}

func TestARecordThatAlwaysNeedsTooMuchIsDeadLettered(t *testing.T) {
	t.Parallel()
	p := hogProject(t, "run: python3 hog.py, memory: 200MiB, env: {ALWAYS: 1}")
	p.Write("in.txt", "6\n7\n8\n")
	wantLines(t, p.run(2048, "run", "--dead-letters", "dead.jsonl").WantStatus(3).Stdout, "6", "8")
	p.wantDead(1, overMemory)
}

func TestMistakesInTheMemoryKey(t *testing.T) {
	t.Parallel()
	for bolt, refusal := range map[string]string{
		"run: cat, memory: 512":    "write it like 512MiB",
		"run: cat, memory: 512m":   "write it like 512MiB",
		"run: cat, memory: 0MiB":   "above 0",
		"use: log, memory: 512MiB": "a built-in has none",
		"run: cat, memory: 1GiB, config: {rainband.child.memory.max.bytes: 1}": "keep only one",
	} {
		p := newProject(t, map[string]string{"topology.yaml": fileSpout + "bolts:\n  b: {inputs: [in], " + bolt + "}\n", "in.txt": ""})
		p.Run("validate").WantStatus(2).WantStderr(refusal)
	}
}

// chatter writes as many lines as its input says, half to stderr and half through the protocol.
const chatter = `
import os
from rainband import Bolt
class Chatter(Bolt):
    def process(self, tup):
        for _ in range(int(tup.values[0]) // 2):
            os.write(2, b"chatter " + b"." * 56 + b"\n")
            self.log("chatter " + "." * 56)
        self.emit(tup.values)
Chatter().run()
`

var leftOut = regexp.MustCompile(`(\d+) lines of log were left out, being over 12800 bytes a second \(rainband.child.log.bytes.per.sec\)`)

func TestAFloodOfLogIsCountedAndLeftOut(t *testing.T) {
	t.Parallel()
	const lines, perSecond = 20_000, 100
	p := newProject(t, map[string]string{"topology.yaml": childTopology("run: python3 chatter.py"), "chatter.py": chatter, "in.txt": fmt.Sprintln(lines)})
	if logged := strings.Count(p.run(smallCap, "run").WantStatus(0).Stderr, "chatter ."); logged != lines {
		t.Errorf("by default %d lines were logged, want all %d", logged, lines)
	}

	began := time.Now()
	result := p.run(smallCap, "run", "-c", "rainband.child.log.bytes.per.sec=12800").WantStatus(0)
	allowed := perSecond * (11 + int(time.Since(began).Seconds()+1))
	wantLines(t, result.Stdout, strconv.Itoa(lines))
	logged, counted := strings.Count(result.Stderr, "chatter ."), 0
	for _, match := range leftOut.FindAllStringSubmatch(result.Stderr, -1) {
		count, _ := strconv.Atoi(match[1])
		counted += count
	}
	if logged < 10*perSecond || logged > allowed || logged+counted != lines {
		t.Errorf("of %d lines, %d were logged and %d counted; want from %d to %d logged", lines, logged, counted, 10*perSecond, allowed)
	}
}

func TestMetricsPastTheLimitAreIgnoredWithOneWarning(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"topology.yaml": childTopology("run: python3 raw.py"), "raw.py": rawBolt, "in.txt": "bad\n"})
	p.Setenv("MISBEHAVE", `for n in range(1100): write(json.dumps({"command": "metrics", "name": "m%d" % n, "params": 1}))`)
	result := p.run(smallCap, "run").WantStatus(0).WantStderr(`ignoring the metric "m1000" and any other new one: a task may have 1000`)
	if warnings := strings.Count(result.Stderr, "ignoring the metric"); warnings != 1 {
		t.Errorf("got %d warnings", warnings)
	}
}

func TestTheLogBoltIsNotHeldToTheRate(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"topology.yaml": fileSpout + "bolts:\n  b: {use: log, inputs: [in]}\n", "in.txt": repeat(100, "record %d\n")})
	if logged := strings.Count(p.run(smallCap, "run", "-c", "rainband.child.log.bytes.per.sec=1").WantStatus(0).Stderr, `"record `); logged != 100 {
		t.Errorf("%d records were logged, want 100", logged)
	}
}
