package languages

import (
	"testing"

	"rainband/tests/testkit"
)

// Each spout ends with its only record, and keeps it for the next request when it fails.
// The Bash bridge is built on the Go SDK, so it stands for both.
var requeueingSpouts = map[string]string{
	"python3": `from rainband import Spout
queue = ["only"]
class S(Spout):
    def next_tuple(self):
        if queue: self.emit([queue[0]], id=queue.pop())
        self.done()
    def fail(self, id): queue.append(id)
S().run()`,
	"ruby": `require "rainband"
QUEUE = ["only"]
class S < Rainband::Spout
  def next_tuple
    emit([QUEUE[0]], id: QUEUE.pop) unless QUEUE.empty?
    done
  end
  def fail(id) = QUEUE.push(id)
end
S.new.run`,
	"node": `const { Spout } = require("rainband");
const queue = ["only"];
new (class extends Spout {
  nextTuple() { if (queue.length) this.emit([queue[0]], { id: queue.pop() }); this.done(); }
  fail(id) { queue.push(id); }
})().run();`,
	"bash": `. rainband.sh
queued=only
next_tuple() { if [[ $queued ]]; then emit_id "$queued" "$queued"; queued=; fi; spout_done; }
fail() { queued=$1; }
run_spout`,
}

const failsOnce = `from rainband import Bolt
class B(Bolt):
    seen = False
    def process(self, tup):
        seen, self.seen = self.seen, True
        assert seen
        self.emit(tup.values)
B().run()`

func TestASpoutThatHasEndedIsAskedAgainAfterAFail(t *testing.T) {
	t.Parallel()
	for interpreter, source := range requeueingSpouts {
		t.Run(interpreter, func(t *testing.T) {
			t.Parallel()
			testkit.NewProject(t, map[string]string{"spout": source, "bolt.py": failsOnce, "topology.yaml": `name: retry
spouts:
  source: {run: ` + interpreter + ` spout, outputs: [word]}
bolts:
  flaky: {run: python3 bolt.py, inputs: [source], outputs: [word]}
  print: {use: stdout, inputs: [flaky]}
`}).MustRun("run").WantStdout(`{"word":"only"}`)
		})
	}
}
