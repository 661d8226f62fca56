package window

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

var twoSeconds = topology.Window{Length: 2 * time.Second, Slide: 2 * time.Second, Time: "at"}

func at(second int64, id int) event { return event{`"a"`, epoch + second*1000, id} }

// wantFired checks the ids of the windows that have fired since it was last called.
func (b *bolt) wantFired(want ...string) {
	b.t.Helper()
	var got []string
	for _, line := range b.fired {
		got = append(got, idsOf(line))
	}
	if b.fired = nil; !slices.Equal(got, want) {
		b.t.Fatalf("fired %q, want %q", got, want)
	}
}

func (b *bolt) wantLate(sender int, e event, want bool) {
	b.t.Helper()
	if late := len(b.send(sender, e)) > 0; late != want {
		b.t.Fatalf("event %d: late is %t", e.id, late)
	}
}

func TestSilenceFiresAWindowOnce(t *testing.T) {
	for _, restart := range []bool{false, true} {
		b := newBolt(t, twoSeconds, 2, true)
		if b.send(0, at(0, 1), at(0, 2), at(1, 3)); restart {
			b.restart(3)
			b.restart(1)
		}
		b.starve(defaultIdle - time.Millisecond)
		b.wantFired()
		b.starve(time.Millisecond)
		b.wantFired("[1 2 3]")
		b.starve(time.Hour)
		b.restart(2)
		b.wantLate(1, at(1, 4), true)
		b.wantLate(1, at(2, 5), false) // the hour closed no more than it had to
		b.finish()
		b.wantFired("[5]")
	}
}

func TestInSilenceEventTimeRunsAtTheClocksPace(t *testing.T) {
	b := newBolt(t, topology.Window{Gap: time.Minute, Time: "at", Lag: 5 * time.Second}, 1, true)
	b.send(0, at(0, 1))
	b.starve(64 * time.Second)
	b.wantFired()
	b.starve(time.Second)
	b.wantFired("[1]")
}

func TestOnlyStarvationMakesASenderIdle(t *testing.T) {
	b := newBolt(t, twoSeconds, 2, true)
	b.send(0, at(0, 1), at(2, 2))
	b.wait(time.Hour)
	if due, _ := b.tasks[0].Fire(b.now, false, 1); due.Len() > 0 {
		t.Fatal("a window fired while input was waiting")
	}
	for id := range 10 { // sender 1 has nothing, and short waits add up
		b.wantFired()
		b.send(0, at(3, 10+id))
		b.starve(defaultIdle / 10)
	}
	b.wantFired("[1]")
	b.wantLate(1, at(2, 3), false) // it is back, and holds the watermark again
	b.send(0, at(9, 4))
	b.starve(time.Second)
	b.wantFired()
}

func TestASenderThatHasEndedHoldsNothingBack(t *testing.T) {
	b := newBolt(t, twoSeconds, 2, true)
	b.send(0, at(0, 1), at(2, 2))
	b.tasks[0].EndSource(b.firstSender + 1)
	b.fireOnce(1)
	b.wantFired("[1]")
}

func TestOvertakingTuplesMoveTheWatermarkOnlyOnceOthersHaveCaughtUp(t *testing.T) {
	b := newBolt(t, twoSeconds, 1, true)
	var ahead component.Tuples
	ahead.AppendValues(fmt.Appendf(nil, `"a",%d,1`, epoch+9000))
	b.tasks[0].AddOvertaking(b.firstSender, "default", &ahead, b.now)
	b.wantLate(0, at(0, 2), false)
	b.fireOnce(1)
	b.wantFired()
	b.tasks[0].CatchUp()
	b.fireOnce(1)
	b.wantFired("[2]")
}

func TestAnAbsurdTimestampHarmsNoOtherTuple(t *testing.T) {
	const millennia = 5000 * 365 * 86400
	b := newBolt(t, topology.Window{Length: 2 * time.Millisecond, Slide: time.Millisecond, Time: "at", Unit: "ms"}, 1, true)
	b.send(0, at(millennia, 1))
	b.wantLate(0, at(0, 2), false)
	b.starve(3 * time.Hour)
	b.wantFired("[2]", "[2]")
	b.finish()
	b.wantFired("[1]", "[1]")
	b.restart(1)
	b.wantLate(0, at(1, 3), false)
}

func TestAWindowThatFiredAtTheEndStaysClosed(t *testing.T) {
	b := newBolt(t, twoSeconds, 1, true)
	b.send(0, at(0, 1))
	b.finish()
	b.restart(2)
	b.wantLate(0, at(1, 2), true)
	b.wantLate(0, at(2, 3), false)
}

func TestProcessingTimeSurvivesAClockThatIsSetBack(t *testing.T) {
	b := newBolt(t, topology.Window{Length: time.Second, Slide: time.Second}, 1, true)
	b.send(0, at(0, 1))
	b.starve(time.Second)
	b.wait(-time.Second)
	b.wantLate(0, at(0, 2), false)
	b.starve(2 * time.Second)
	if want := []string{`"a" 1700000040000 1700000041000 [1]`, `"a" 1700000041000 1700000042000 [2]`}; !slices.Equal(b.fired, want) {
		t.Errorf("fired %q", b.fired)
	}
}

func TestTimestamps(t *testing.T) {
	const noon = 1714564800123
	for text, want := range map[string]int64{
		`1714564800.123`: noon, `1714564800123`: noon, `1714564800123999`: noon, `1714564800123999999`: noon, `1.714564800123e12`: noon,
		`"1714564800"`: noon - 123, `"2024-05-01T12:00:00.1239Z"`: noon, `"2024-05-01 14:00:00.123\u002b02:00"`: noon,
		`"2024-05-01T17:30:00.123+0530"`: noon, `"2024-05-01 07:00:00.123-05"`: noon,
		`"2024-05-01t12:00:00.123z"`: noon, `s 0`: 0, `s -1.5`: -1500, `ms 12`: 12, `us -1`: -1, `ns 2000000`: 2, `ns "1970-01-01T00:00:01Z"`: 1000,
	} {
		if got, err := parseWithUnit(text); got != want || err != nil {
			t.Errorf("%s gave %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		`12`: "`unit`", `20240501`: "`unit`", `-1714564800`: "`unit`", `50000000000`: "`unit`", `s 1714564800123`: "years 1 to 9999",
		`ms 1e300`: "years 1 to 9999", `ms "Inf"`: "years 1 to 9999", `ms "NaN"`: "RFC 3339", `1e999`: "RFC 3339", `null`: "RFC 3339",
		`""`: "RFC 3339", `[1]`: "RFC 3339", `"2024-05-01T12:00:00"`: "`zone: UTC`", `"2024-05-01"`: "`zone: UTC`",
		`"01-05-2024"`: "RFC 3339", `"2024-02-30 12:00"`: "RFC 3339",
	} {
		if got, err := parseWithUnit(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %d, %v", text, got, err)
		}
	}
}

func TestTimestampsWithoutAZone(t *testing.T) {
	const noon, hour = 1714564800000, 3_600_000
	for text, want := range map[string]int64{
		`"2024-05-01 12:00:00.123"`: noon + 123, `"2024-05-01T12:00"`: noon, `"2024-05-01"`: noon - 12*hour, `"2024-05-01T12:00:00+01:00"`: noon - hour,
	} {
		if got, err := parseTime([]byte(text), "", true); got != want || err != nil {
			t.Errorf("%s gave %d, %v", text, got, err)
		}
	}
}

func parseWithUnit(text string) (int64, error) {
	if unit, value, found := strings.Cut(text, " "); found && text[0] != '"' {
		return parseTime([]byte(value), unit, false)
	}
	return parseTime([]byte(text), "", false)
}
