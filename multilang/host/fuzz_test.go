package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"testing"
	"time"
	"unicode/utf8"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
	"rainband/tests/fuzzkit"
)

// strictOutput stands in for the worker, and fails the test on a report that breaks the worker's contract.
type strictOutput struct {
	component.BoltOutput // for the methods that no message leads to
	t                    *testing.T
	emits                int
}

func (*strictOutput) Error(error)                        {}
func (*strictOutput) Count(string, float64)              {}
func (*strictOutput) Gauge(string, float64)              {}
func (*strictOutput) Ack(...component.TupleID)           {}
func (*strictOutput) Fail(error, ...component.TupleID)   {}
func (*strictOutput) Reject(error, ...component.TupleID) {}
func (*strictOutput) Progress(component.CallID, int)     {}
func (*strictOutput) Done(component.CallID, error)       {}
func (*strictOutput) Flush()                             {}
func (*strictOutput) SetState(component.Tuples)          {}
func (*strictOutput) ForgetState(component.Tuples)       {}

func (o *strictOutput) Extend(allow time.Duration, _ ...component.TupleID) {
	if allow < 0 {
		o.t.Fatalf("a deadline was extended by %s", allow)
	}
}

func (o *strictOutput) Emit(emission component.Emission, anchoring component.Anchoring) [][]int {
	left := emission.Tuples.Len()
	for _, count := range anchoring.Counts {
		if left -= count; count < 0 || left < 0 {
			o.t.Fatalf("%d tuples have the counts %v", emission.Tuples.Len(), anchoring.Counts)
		}
	}
	if anchoring.Counts != nil && left > 0 {
		o.t.Fatalf("%d tuples have no anchor", left)
	}
	flaws := emission.Tuples.Check([]string{"a"})
	for i := range emission.Tuples.Len() {
		var values []json.RawMessage
		if tuple := emission.Tuples.At(i); flaws[i] == nil && (json.Unmarshal(tuple, &values) != nil || len(values) != 1 || !utf8.Valid(tuple)) {
			o.t.Fatalf("%q passed for a tuple of one value", tuple)
		}
	}
	o.emits++
	return make([][]int, emission.Tuples.Len())
}

type strictSpoutOutput struct{ *strictOutput }

func (strictSpoutOutput) Reject(error, []byte) {}
func (strictSpoutOutput) Position(_, _ int64)  {}

func (o strictSpoutOutput) Emit(emission component.Emission, ids []component.RecordID) [][]int {
	if len(ids) != 0 && len(ids) != emission.Tuples.Len() {
		o.t.Fatalf("%d tuples have %d ids", emission.Tuples.Len(), len(ids))
	}
	for _, id := range ids { // it is written back to the child as it is
		if id != nil && (!json.Valid(id) || bytes.ContainsAny(id, "\r\n") || slices.Max(id) >= utf8.RuneSelf) {
			o.t.Fatalf("the id %q is not one line of JSON in ASCII", id)
		}
	}
	return o.strictOutput.Emit(emission, component.Anchoring{})
}

// gear makes the handler of one role in one gear.
type gear func(*child, *strictOutput) func(*message) error

// fuzzGears has each gear take the input as a child's stdout.
func fuzzGears(f *testing.F, seeds []string, gears ...gear) {
	f.Helper()
	stdin, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = stdin.Close() })
	task := &component.Task{State: true, Log: slog.New(slog.DiscardHandler)}
	fuzzkit.Run(f, 1500, seeds, func(t *testing.T, text []byte) {
		for _, start := range gears {
			out := &strictOutput{t: t}
			c := &child{
				task: task, reporter: out, writer: &writer{pipe: stdin}, warned: map[string]bool{},
				reader: protocol.NewReader(bytes.NewReader(slices.Concat(text, []byte(protocol.Terminator))), 1<<20),
			}
			c.taskIDs.packer.writer = c.writer
			err := handleAll(c, start(c, out))
			var object map[string]any
			if json.Unmarshal(text, &object) == nil && object["command"] == "emit" && errors.Is(err, io.EOF) && out.emits != 1 {
				t.Fatalf("an emit became %d, with no error", out.emits)
			}
		}
	})
}

func handleAll(c *child, handle func(*message) error) error {
	for {
		m, err := c.read()
		if err == nil {
			err = handle(m)
		}
		if err != nil {
			return err
		}
	}
}

const atAnyTime = `{"command":"log","msg":"hi","level":4}` + protocol.Terminator + `{"command":"error","msg":{"a":1}}` +
	protocol.Terminator + `{"command":"metrics","name":"n","kind":"gauge","params":1.5}`

func FuzzTheClassicGearKeepsTheWorkersContract(f *testing.F) {
	seeds := []string{
		`{"command":"emit","anchors":["1",2],"stream":"s","tuple":["a"]}`, `{"command":"emit","id":{"é":[1,` + "\n" + `2]},"task":3,"tuple":[1]}`,
		`{"command":"emit","need_task_ids":false,"anchors":null,"id":"x","tuple":[[]]}`, atAnyTime,
		`{"command":"ack","id":"1"}` + protocol.Terminator + `{"command":"fail","id":-2}` + protocol.Terminator + `{"command":"sync"}`,
	}
	fuzzGears(f, seeds,
		func(c *child, out *strictOutput) func(*message) error { return newClassicBolt(c, out).handle },
		func(c *child, out *strictOutput) func(*message) error {
			return newClassicSpout(c, strictSpoutOutput{out}).handle
		})
}

func FuzzTheBatchedGearKeepsTheWorkersContract(f *testing.F) {
	seeds := []string{
		`{"command":"emit","first":1,"counts":[2,0,1],"tuples":[["a"],[2],[{}]]}`, `{"command":"emit","first":1,"counts":[2],"values":["a",[1]]}`,
		`{"command":"emit","anchors":[1,2],"need_task_ids":true,"ids":["é",null],"tuples":[[1],[2]]}`, atAnyTime,
		`{"command":"extend","secs":1.5,"ids":[1]}`, `{"command":"extend","secs":-1e300}`,
		`{"command":"reject","error":"why","ids":[1,2]}`,
		`{"command":"state","tuples":[["k",1]]}` + protocol.Terminator + `{"command":"done","call":1,"end":true,"position":{"at":1}}`,
	}
	fuzzGears(f, seeds,
		func(c *child, out *strictOutput) func(*message) error {
			return (&batchedBolt{child: c, out: out}).handle
		},
		func(c *child, out *strictOutput) func(*message) error {
			return (&batchedSpout{child: c, out: strictSpoutOutput{out}, done: make(chan answer, 1)}).handle
		})
}
