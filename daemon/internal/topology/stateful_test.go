package topology

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

const eventSpout = "spouts: {s: {run: cat, outputs: [key, at]}}\n"

func TestWindowsGetTheirDefaultsAndLateStreams(t *testing.T) {
	top, _, err := Load("t.yaml", []byte(eventSpout+`
bolts:
  a: {run: cat, window: {count: 3, time: at, late: later}, inputs: [{from: b, stream: late}]}
  b: {run: cat, state: {ttl: 1h}, window: {length: 1m, time: at, lag: 0s, late: late}, inputs: [{from: s, fields: [key]}]}
  c: {run: cat, state: false, inputs: [{from: a, stream: later}]}
`), testOptions(t))
	if err != nil {
		t.Fatal(err)
	}
	a, b := top.Component("a"), top.Component("b")
	got := []any{top.Guarantee, *a.Window, a.Outputs, *b.Window, *b.State, top.Component("c").Stateful()}
	want := []any{
		ExactlyOnce, Window{Count: 3, SlideCount: 3, Time: "at", Late: "later"}, map[string][]string{"later": {"key", "at"}},
		Window{Length: time.Minute, Slide: time.Minute, Time: "at", Late: "late"}, State{TTL: time.Hour}, false,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestStateUnderOtherGuarantees(t *testing.T) {
	const afterCycle = `
spouts: {s: {use: source}}
bolts:
  loop: {run: cat, outputs: [key], inputs: [s, loop]}
  sum: {run: cat, state: true, inputs: [{from: loop, grouping: global}]}
`
	for head, want := range map[string]string{
		"guarantee: at-least-once":                                       "",
		"guarantee: at-most-once":                                        "bolt sum cannot have state under at-most-once",
		"config: {topology.acker.executors: 0}":                          "bolt sum cannot have state under at-most-once",
		"guarantee: exactly-once\nconfig: {topology.acker.executors: 0}": "exactly-once needs tracking",
	} {
		_, _, err := Load("t.yaml", []byte(head+afterCycle), testOptions(t))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v; want %q", head, err, want)
		}
	}
}
