package connectors

import (
	"strings"
	"testing"
)

// So few records could not show an outage by failing in a row.
func TestAFullDiskIsWaitedOutAndDeadLettersNothing(t *testing.T) {
	r := newRig(t, "at-least-once", "use: file, with: {path: in.txt}", "use: file, with: {path: /dev/full}")
	r.Write("in.txt", numbered(1, 3))
	r.Write("topology.yaml", strings.Replace(r.Read("topology.yaml"), "give.up.secs: 600", "give.up.secs: 3", 1))
	r.start().Wait().WantStatus(1).WantStderr("no space left on device; trying again", "gave up after 3s")
	if dead := r.Read("dead.jsonl"); dead != "" {
		t.Errorf("it dead-lettered %s", dead)
	}
}
