package classic_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestIDsComeBackWithTheirTypes(t *testing.T) {
	forEach(t, everyLibrary, func(t *testing.T, lib library) {
		s := newStory(t, lib, chain, `[
			{"id": 1, "tuple": ["ack", 0]}, {"id": "1", "tuple": ["fail", 0]}, {"tuple": ["ack", "untracked"]},
			{"id": 2.5, "tuple": ["fail", 0]}, {"id": [1, "é"], "tuple": ["ack", 0]},
			{"id": {"part": 3}, "tuple": ["ack", 0]}, {"id": 1, "tuple": ["ack", 0]}]`)
		s.play(6)
		s.want("source", "ack", `1`, `1`, `[1, "é"]`, `{"part": 3}`)
		s.want("source", "fail", `"1"`, `2.5`)
		if got := len(s.values("first", "got")); got != 7 {
			t.Errorf("the bolt got %d tuples, want 7: a classic spout does its own replays", got)
		}
	})
}

func TestOnlyAnchoredFailuresReachTheSpout(t *testing.T) {
	forEach(t, everyLibrary, func(t *testing.T, lib library) {
		s := newStory(t, lib, chain, `[
			{"id": "loose", "tuple": ["unanchored", ["fail", 1]]},
			{"id": "bad", "tuple": ["default", ["fail", 2]]},
			{"id": "good", "tuple": ["default", ["ack", 3]]}]`)
		s.status = exitDeadLettered // Nobody will replay the unanchored tuple.
		s.play(3).WantStderr("1 record dead-lettered")
		s.want("source", "ack", `"loose"`, `"good"`)
		s.want("source", "fail", `"bad"`)
		s.want("second", "got", `["first", "default", 1]`, `["first", "default", 2]`, `["first", "default", 3]`)
	})
}

func TestFloodKeepsTaskIDsInStep(t *testing.T) {
	const n = 600
	forEach(t, everyLibrary, func(t *testing.T, lib library) {
		topology := strings.Replace(chain, "inputs: [first]", "parallelism: 2, inputs: [{from: first, fields: [value]}]", 1)
		s := newStory(t, lib, topology, steps(n, `["default", ["ack", %s]]`))
		s.play(n)
		s.want("source", "ack", numbers(n)...)
		s.want("source", "sent to", slices.Repeat([]string{encode(t, s.tasks("first"))}, n)...)

		// The bolt's emits are in the order of their values, so each answer must name the task that got that value.
		want := make([]string, n)
		for _, e := range s.entries("second", "got") {
			var value int
			if err := json.Unmarshal(e.Value, &[]any{new(string), new(string), &value}); err != nil {
				t.Fatal(err)
			}
			want[value-1] = fmt.Sprintf("[%d]", e.Task)
		}
		if got := s.values("first", "sent to"); !slices.Equal(got, want) {
			t.Errorf("task ids:\n got %v\nwant %v", got, want)
		}
	})
}

func TestNamedStreamsAndDirectEmits(t *testing.T) {
	const topology = `name: classic
spouts:
  source:
    run: SPOUT
    outputs: {default: [action, value], side: [action, value], direct: [action, value], unheard: [action, value]}
bolts:
  first:
    run: BOLT
    parallelism: 2
    inputs: [source, {from: source, stream: side, grouping: all}, {from: source, stream: direct, grouping: direct}]
    outputs: {default: [action, value], side: [action, value], direct: [action, value]}
  second:
    run: BOLT
    parallelism: 2
    inputs: [{from: first, stream: side, grouping: global}, {from: first, stream: direct, grouping: direct}]
`
	forEach(t, everyLibrary, func(t *testing.T, lib library) {
		// Each direct emit is followed by a normal one, which would take a stray answer for its own.
		s := newStory(t, lib, topology, `[
			{"id": 1, "stream": "direct", "tuple": ["direct", ["ack", "aimed"]]},
			{"id": 2, "stream": "side", "tuple": ["side", ["ack", "aside"]]},
			{"id": 3, "stream": "unheard", "tuple": ["fail", 0]}]`)
		s.play(3)
		first, second := s.tasks("first"), s.tasks("second")
		s.want("source", "ack", "1", "2", "3")
		s.want("source", "sent to", encode(t, first), `[]`)
		s.want("first", "sent to", encode(t, second[:1]), encode(t, second[:1]))

		var got []string
		for _, e := range append(s.entries("first", "got"), s.entries("second", "got")...) {
			got = append(got, fmt.Sprint(e.Task, " ", canonical(t, e.Value)))
		}
		wantSame(t, "deliveries", got, []string{
			fmt.Sprint(first[1], ` ["source","direct",["ack","aimed"]]`),
			fmt.Sprint(first[0], ` ["source","side",["ack","aside"]]`),
			fmt.Sprint(first[1], ` ["source","side",["ack","aside"]]`),
			fmt.Sprint(second[1], ` ["first","direct","aimed"]`),
			fmt.Sprint(second[0], ` ["first","side","aside"]`),
			fmt.Sprint(second[0], ` ["first","side","aside"]`),
		})
	})
}

func TestTicksReachABoltThatHoldsItsTuples(t *testing.T) {
	const n = 300
	forEach(t, everyLibrary, func(t *testing.T, lib library) {
		topology := strings.Replace(chain, "inputs: [source]", "inputs: [source], config: {topology.tick.tuple.freq.secs: 1}", 1)
		s := newStory(t, lib, topology, steps(n, `["hold", %s]`))
		result := s.play(n)
		s.want("source", "ack", numbers(n)...)
		wantSame(t, "ticks", slices.Compact(s.values("first", "tick")), []string{`["__system",-1,[1]]`})
		s.want("second", "tick")
		wantNone(t, strings.ToLower(result.Stderr), "warn")
	})
}

func TestValuesArriveAsTheyLeft(t *testing.T) {
	forEach(t, everyLibrary, func(t *testing.T, lib library) {
		values := []string{
			`"红楼梦 🐋 é \u2028"`, `"a\nend\nb"`, `"\"\\/\u0000"`, `""`, `null`, `true`, `-0.25`, `{"a": [1, {"ü": []}]}`,
			`"` + strings.Repeat("鲸", 300_000) + `"`,
		}
		if lib != stormJS { // JavaScript has only doubles.
			values = append(values, `1.0`, `9007199254740993`, `123456789012345678901234567890`)
		}
		var script, want []string
		for i, value := range values {
			script = append(script, fmt.Sprintf(`{"id": %d, "tuple": ["default", ["ack", %s]]}`, i+1, value))
			want = append(want, `["first", "default", `+value+`]`)
		}
		s := newStory(t, lib, chain, "["+strings.Join(script, ",")+"]")
		s.Setenv("LC_ALL", "C")
		s.play(len(values))
		s.want("second", "got", want...)
	})
}

func TestLibrariesShareATopology(t *testing.T) {
	t.Parallel()
	topology := fmt.Sprintf(`name: classic
spouts:
  source: {run: SPOUT, outputs: [action, value]}
bolts:
  first: {run: %s, inputs: [source], outputs: [action, value]}
  second: {run: %s, inputs: [first], outputs: [action, value]}
  third: {run: %s, inputs: [second]}
`, stormRb.bolt, stormJS.bolt, stormPy.bolt)
	s := newStory(t, pystorm, topology, `[
		{"id": 1, "tuple": ["default", ["default", ["ack", "鲸"]]]}, {"id": 2, "tuple": ["default", ["default", ["fail", 2]]]}]`)
	s.play(2)
	s.want("third", "got", `["second", "default", "鲸"]`, `["second", "default", 2]`)
	s.want("source", "ack", "1")
	s.want("source", "fail", "2")
}

// In Storm such an ack arrives ahead of the emit's task ids, which storm.py and storm.rb are still waiting for.
func TestWithoutAckersEveryIDIsAcked(t *testing.T) {
	forEach(t, everyLibrary, func(t *testing.T, lib library) {
		s := newStory(t, lib, chain, steps(5, `["fail", %s]`))
		s.play(5, "-c", "topology.acker.executors=0")
		s.want("source", "ack", numbers(5)...)
	})
}
