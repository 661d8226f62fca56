package sdk_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"rainband/multilang/protocol"
	"rainband/multilang/sdk"
	"rainband/tests/fuzzkit"
)

// conversation is a handshake with this offer, and then the host's messages.
func conversation(offer string, messages ...string) string {
	hello := `{"conf":{"` + protocol.OfferKey + `":{"version":1,` + offer + `}},"context":{"taskid":2,"componentid":"b",` +
		`"task->component":{"1":"a","2":"b"},"source->stream->fields":{"a":{"default":["word","n"]}}}}`
	return hello + protocol.Terminator + strings.Join(messages, protocol.Terminator) + protocol.Terminator
}

// calls lists the numbers of those messages that have one of the commands.
func calls(text []byte, commands ...string) (numbers []uint64, err error) {
	for reader := protocol.NewReader(bytes.NewReader(text), 1<<30); ; {
		frame, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return numbers, nil
		} else if err != nil {
			return numbers, err
		}
		var message struct {
			Command string
			Call    uint64
		}
		if err := json.Unmarshal(frame.Envelope, &message); err != nil {
			return numbers, err
		}
		if slices.Contains(commands, message.Command) {
			numbers = append(numbers, message.Call)
		}
	}
}

// wantAnswers checks that a component which ends without an error has closed each call once.
func wantAnswers(t *testing.T, input []byte, serve func(io.Reader, io.Writer) error, commands ...string) {
	t.Helper()
	var output bytes.Buffer
	if serve(bytes.NewReader(input), &output) != nil {
		return
	}
	asked, err := calls(input, commands...)
	if err != nil {
		return // in the handshake, whose other members the SDK need not read
	}
	answered, err := calls(output.Bytes(), "done")
	if slices.Sort(asked); err != nil || !slices.Equal(asked, slices.Sorted(slices.Values(answered))) {
		t.Fatalf("the calls %v got the answers %v, %v:\n%s", asked, answered, err, &output)
	}
}

// everyBolt uses all that a host can send.
type everyBolt struct{}

func (everyBolt) Process(in sdk.Tuple, out *sdk.Output) error {
	word := in.Get("word").Text()
	if word == "ask" {
		out.Emit(out.EmitForTasks(word))
	}
	out.Emit(word, sdk.StateOf[int](out).Update(word, func(n *int) { *n++ }))
	return nil
}

func (everyBolt) ProcessWindow(window sdk.Window, out *sdk.Output) error {
	out.Anchor(window.Tuples...).Emit(len(window.Tuples), window.Tuples[0].Get("n").Int())
	return nil
}

func (everyBolt) ProcessExpired(key, _ sdk.Value, out *sdk.Output) error {
	out.Emit(key.Text())
	return nil
}

func (everyBolt) Tick(out *sdk.Output) error { out.Emit("tick"); return nil }

func (everyBolt) Finish(out *sdk.Output) error {
	for _, count := range sdk.StateOf[int](out).All() {
		out.Emit(count)
	}
	return nil
}

func FuzzABoltAnswersEachCallOrEnds(f *testing.F) {
	const batch = `{"command":"batch","call":1,"first":1,"comp":"a","stream":"default","task":1,`
	fuzzkit.Run(f, 1500, []string{
		conversation(`"role":"bolt","concurrency":1,"progress_ms":100`, batch+`"tuples":[["rain",1],["é\n",2.5]]}`, `{"command":"tick","call":2}`),
		conversation(`"role":"bolt","state":true`, `{"command":"state","tuples":[["rain",4],[["a",1],5]]}`, `{"command":"forget","tuples":[["dry"]]}`,
			batch+`"tuples":[["rain"],[ "snow" ]]}`, `{"command":"batch","kind":"expired","call":2,"first":3,"tuples":[["old",1]]}`, `{"command":"finish","call":3}`),
		conversation(`"role":"bolt","window":true`, batch+`"kind":"window","tuples":[["k",0,1000,[["a","default",1,[["rain",1],["snow",2]]]]]]}`),
		conversation(`"role":"bolt"`, batch+`"tuples":[["ask",1]]}`, `{"command":"task_ids","tasks":[[3,4]]}`),
		conversation(`"role":"bolt","state":true`, `{"command":"state","tuples":[[]]}`),
		conversation(`"role":"bolt"`, `{"command":"task_ids","tasks":[]}`),
		conversation(`"role":"bolt"`, `{"command":"task_ids","tasks":[[1]]}`, `{"command":"task_ids","tasks":[[1]]}`, `{"command":"tick","call":1}`),
	}, func(t *testing.T, input []byte) {
		wantAnswers(t, input, func(in io.Reader, out io.Writer) error { return sdk.ServeBolt(everyBolt{}, in, out) }, "batch", "tick", "finish")
	})
}

// everySpout counts to ten, and emits again what fails.
type everySpout struct{ sent int }

func (s *everySpout) Next(out *sdk.Output) error {
	if s.sent++; s.sent > 10 {
		return sdk.Done
	}
	out.WithID(s.sent).Emit(s.sent)
	return nil
}

func (*everySpout) Ack(id sdk.Value, _ *sdk.Output) error    { return id.Decode(new(any)) }
func (*everySpout) Fail(id sdk.Value, out *sdk.Output) error { out.WithID(id).Emit(id); return nil }
func (*everySpout) SetActive(bool, *sdk.Output) error        { return nil }
func (s *everySpout) Position() (any, error)                 { return s.sent, nil }
func (s *everySpout) SeekTo(position sdk.Value) error        { return position.Decode(&s.sent) }

func FuzzASpoutAnswersEachCallOrEnds(f *testing.F) {
	fuzzkit.Run(f, 500, []string{
		conversation(`"role":"spout"`, `{"command":"activate","call":1}`, `{"command":"next","call":2,"max":3}`,
			`{"command":"next","call":3,"max":100,"acks":[1,"2"],"fails":[3,{"a":[]}]}`),
		conversation(`"role":"spout","position":7`, `{"command":"position","call":1}`, `{"command":"deactivate","call":2}`),
	}, func(t *testing.T, input []byte) {
		serve := func(in io.Reader, out io.Writer) error { return sdk.ServeSpout(&everySpout{}, in, out) }
		wantAnswers(t, input, serve, "next", "position", "activate", "deactivate")
	})
}
