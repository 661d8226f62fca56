package clusterstate

import (
	"strings"
	"testing"

	"rainband/tests/testkit"
)

const windowBolt = `from rainband import Bolt


class Sizes(Bolt):
    def process_window(self, window):
        self.emit([window.key, len(window.tuples)])


Sizes().run()
`

// A session closes after two seconds of silence, wherever the clock's own windows would have cut it.
func TestAnOpenWindowFiresOnceAfterItsWorkersAreKilled(t *testing.T) {
	t.Parallel()
	j := newJob(t, startCluster(t, 2))
	j.Write("count.py", windowBolt)
	j.edit("state: true", "window: {gap: 2s}")
	j.send("submit").WantStatus(0)
	j.appendInput("a a a\n")
	j.await("the line to be committed", func(s status) bool { return s.acked("lines") == 1 })
	j.killWorkers()
	testkit.WaitFor(t, "the window", func() bool { return j.shared.Read("out.jsonl") != "" })
	j.killWorkers()
	j.appendInput("b\n")
	testkit.WaitFor(t, "the next window", func() bool { return strings.Contains(j.shared.Read("out.jsonl"), `"b"`) })
	if got, want := j.shared.Read("out.jsonl"), `{"word":"a","count":3}`+"\n"+`{"word":"b","count":1}`+"\n"; got != want {
		t.Errorf("the sink has %q, want %q", got, want)
	}
}
