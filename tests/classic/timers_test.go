package classic_test

import "testing"

func TestATimerDrivenSpoutThatLeavesCommandsUnanswered(t *testing.T) {
	t.Parallel()
	s := newStory(t, library{spout: "node timer_spout.js", bolt: stormJS.bolt}, chain, steps(30, `["default", ["ack", %s]]`))
	s.play(30).WantStderr("a log before the pid")
	s.want("source", "ack", numbers(30)...)
}

func TestATimerDrivenBoltFinishesOutOfOrder(t *testing.T) {
	t.Parallel()
	result := throughBolt(t, 1000, "node timer_bolt.js", "").MustRun("run", ".")
	wantSame(t, "lines", printedLines(t, result), numbers(1000))
}
