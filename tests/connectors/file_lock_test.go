package connectors

import (
	"os"
	"syscall"
	"testing"
)

// The test holds the lock, as a worker that froze in the middle of a write would.
func TestASinkThatWaitsForALockSaysSoAndLosesNothing(t *testing.T) {
	r := newRig(t, "exactly-once", "use: file, with: {path: in.txt}", saveToFile)
	r.Write("in.txt", numbered(1, 100))
	holder, err := os.Create(r.Path("out.jsonl"))
	r.must(err)
	r.must(syscall.Flock(int(holder.Fd()), syscall.LOCK_EX))
	run := r.start()
	run.WaitForOutput("out.jsonl locked for 5s")
	if r.savedCount() > 0 {
		t.Error("it wrote without the lock")
	}
	r.must(holder.Close())
	run.Wait().WantStatus(0)
	r.wantSaved(numbered(1, 100))
}
