package sdk_test

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"

	"rainband/multilang/sdk"
	"rainband/multilang/sdk/sdktest"
)

var oneField = sdktest.Options{Fields: []string{"value"}}

func want[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func wantMention(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q does not mention %q", text, part)
	}
}

// once runs a handler on one value, given as JSON.
func once(t *testing.T, value string, handler func(sdk.Tuple, *sdk.Output)) sdktest.Result {
	t.Helper()
	bolt := sdk.BoltFunc(func(in sdk.Tuple, out *sdk.Output) error { handler(in, out); return nil })
	return sdktest.StartBolt(t, bolt, oneField).Process([]any{json.RawMessage(value)})
}

func TestNumbersStayExact(t *testing.T) {
	got := once(t, "123456789012345678901234567890", func(in sdk.Tuple, out *sdk.Output) {
		var loose any
		if err := in.Scan(&loose); err != nil {
			panic(err)
		}
		next := new(big.Int).Add(in.At(0).BigInt(), big.NewInt(1))
		out.Emit(loose, *next, []*big.Int{next})
		out.Emit(uint64(math.MaxUint64), 1.0, float32(0.5), 1e21, map[string]sdk.Value{"a": sdk.Value("1.50")})
	})
	want(t, got.Tuples(), []string{
		"[123456789012345678901234567890,123456789012345678901234567891,[123456789012345678901234567891]]",
		`[18446744073709551615,1.0,0.5,1e+21,{"a":1.50}]`,
	})
}

func TestTuplesOutliveTheirCall(t *testing.T) {
	var kept []sdk.Tuple
	bolt := sdktest.StartBolt(t, sdk.BoltFunc(func(in sdk.Tuple, out *sdk.Output) error {
		kept = append(kept, in)
		out.Emit(kept[0].At(0), in.At(0))
		return nil
	}), oneField)
	bolt.Process([]any{"first"}, []any{"second"})
	want(t, bolt.Process([]any{"third"}).Tuples(), []string{`["first","third"]`})
	wantMention(t, once(t, "1", func(in sdk.Tuple, _ *sdk.Output) { in.At(1) }).Failed[1], "no value 1: the tuple has 1")
}

func TestAValueOfAnotherKindFailsItsTuple(t *testing.T) {
	for value, read := range map[string]func(sdk.Value){
		"12":                  func(v sdk.Value) { v.Text() },
		`"12"`:                func(v sdk.Value) { v.Int() },
		"9223372036854775808": func(v sdk.Value) { v.Int() },
		"1.5":                 func(v sdk.Value) { v.BigInt() },
		"1e999":               func(v sdk.Value) { v.Float() },
		"null":                func(v sdk.Value) { v.Bool() },
	} {
		wantMention(t, once(t, value, func(in sdk.Tuple, _ *sdk.Output) { read(in.At(0)) }).Failed[1], "the value "+value+" is not")
	}
	wantMention(t, once(t, "1", func(in sdk.Tuple, _ *sdk.Output) { in.Get("valve") }).Failed[1], `no field "valve"`)
}

func TestWhatCannotBeEncodedFailsItsTupleAndDropsItsEmits(t *testing.T) {
	for _, value := range []any{
		math.Inf(1), "\xff", []any{struct{ Name string }{"\xff"}}, map[string]int{"\xff": 1}, make(chan int), sdk.Value("1],[2"),
	} {
		got := once(t, "1", func(_ sdk.Tuple, out *sdk.Output) { out.Emit("before"); out.Emit(1, value); out.Emit("after") })
		want(t, got.Tuples(), nil)
		wantMention(t, got.Failed[1], "cannot emit value 1")
	}
	got := once(t, "1", func(_ sdk.Tuple, out *sdk.Output) { out.Emit([]string{`\ufffd`, "\ufffd"}) })
	want(t, got.Acked, []int{1})
}

func TestSparseEmitsAreAnchoredToTheirOwnInputs(t *testing.T) {
	bolt := sdktest.StartBolt(t, sdk.BoltFunc(func(in sdk.Tuple, out *sdk.Output) error {
		switch n := in.At(0).Int(); {
		case n == 3:
			out.Emit(n)
			return errors.New("three")
		case n < 6 && n != 4 || n%100 == 0:
			out.Emit(n)
		}
		return nil
	}), oneField)
	var tuples [][]any
	for n := range 200 {
		tuples = append(tuples, []any{n + 1})
	}
	got := bolt.Process(tuples...)
	var anchors []uint64
	for _, emit := range got.Emits {
		anchors = append(anchors, emit.Anchors...)
	}
	want(t, got.Tuples(), []string{"[1]", "[2]", "[5]", "[100]", "[200]"})
	want(t, anchors, []uint64{1, 2, 5, 100, 200})
	want(t, got.Failed, map[int]string{3: "three"})
}

type manualBolt struct{ sdk.BoltFunc }

func (manualBolt) Options() sdk.Options { return sdk.Options{ManualAck: true} }

func TestWhatWasAckedKeepsItsEmitsAlthoughTheHandlerThenFails(t *testing.T) {
	var held []sdk.Tuple
	bolt := sdktest.StartBolt(t, manualBolt{func(in sdk.Tuple, out *sdk.Output) error {
		if in.At(0).Text() != "join" {
			held = append(held, in)
			return nil
		}
		out.Anchor(held...).Emit(held[0].At(0), held[1].At(0))
		out.Ack(held...)
		out.Emit("lost")
		return errors.New("afterwards")
	}}, oneField)
	bolt.Process([]any{"a"})
	got := bolt.Process([]any{"b"}, []any{"join"})
	want(t, got.Tuples(), []string{`["a","b"]`})
	want(t, got.Acked, []int{1, 2})
	want(t, got.Failed, map[int]string{3: "afterwards"})
}

func TestATupleWhoseEmitWasNotEncodedCannotBeAcked(t *testing.T) {
	got := sdktest.StartBolt(t, manualBolt{func(in sdk.Tuple, out *sdk.Output) error {
		out.Emit(math.NaN())
		out.Ack(in)
		return nil
	}}, oneField).Process([]any{1})
	wantMention(t, got.Failed[1], "NaN")
	want(t, got.Acked, nil)
}

func TestAGoroutineSettlesTuplesThroughDo(t *testing.T) {
	bolt := sdktest.StartBolt(t, manualBolt{func(in sdk.Tuple, out *sdk.Output) error {
		go func(task *sdk.Task) {
			_ = task.Do(func(out *sdk.Output) error {
				out.Anchor(in).Emit(in.Values()...)
				out.Ack(in)
				return nil
			})
		}(out.Task)
		return nil
	}}, oneField)
	want(t, bolt.Process([]any{"a"}).Acked, nil)
	got := bolt.Settle()
	want(t, got.Tuples(), []string{`["a"]`})
	want(t, got.Acked, []int{1})
}

type configured struct {
	sdk.BoltFunc
	size int64
}

func (*configured) Options() sdk.Options { return sdk.Options{Config: map[string]any{"size": 2}} }
func (c *configured) Init(task *sdk.Task) error {
	c.size = task.Conf["size"].Int()
	return nil
}

func TestInitSeesTheConfigurationThatTheCodeDeclares(t *testing.T) {
	bolt := &configured{}
	sdktest.StartBolt(t, bolt, sdktest.Options{Conf: map[string]any{"size": 1}})
	want(t, bolt.size, 2)
}

func TestASpoutGoesOnPastARecordThatCannotBeEncoded(t *testing.T) {
	spout := sdktest.StartSpout(t, sdk.SpoutFunc(func(out *sdk.Output) error {
		out.WithID(1).Emit(math.NaN())
		out.WithID(2).Emit(0.5)
		return sdk.Done
	}), sdktest.Options{Outputs: map[string][]string{"default": {"value"}}})
	got := spout.Next(10)
	want(t, got.Tuples(), []string{"[0.5]"})
	want(t, string(got.Emits[0].ID), "2")
	wantMention(t, got.Rejected[0], "NaN")
	want(t, got.Ended, true)
}

func TestEOFIsAnErrorAndNotTheEndOfASpoutsInput(t *testing.T) {
	got := sdktest.StartSpout(t, sdk.SpoutFunc(func(*sdk.Output) error { return io.EOF }), sdktest.Options{}).Next(1)
	want(t, got.Ended, false)
	want(t, got.Errors, []string{"EOF"})
}

func TestTheWrongHostIsNamed(t *testing.T) {
	for handshake, complaint := range map[string]string{
		"":                         "no handshake on stdin",
		`{"conf": {}}` + "\nend\n": "needs a Rainband worker",
		`{"conf": {"rainband.batch": {"version": 1, "role": "spout"}}}` + "\nend\n": "lists it as a spout",
	} {
		wantMention(t, sdk.ServeBolt(sdk.BoltFunc(nil), strings.NewReader(handshake), io.Discard).Error(), complaint)
	}
}

type forgetful struct{ sdk.BoltFunc }

func (forgetful) Finish() {}

type byPointer struct{ sdk.BoltFunc }

func (*byPointer) Finish(*sdk.Output) error { return io.EOF }

func TestAMethodThatWouldNeverBeCalledFailsTheStart(t *testing.T) {
	const handshake = `{"conf": {"rainband.batch": {"version": 1, "role": "bolt"}}}` + "\nend\n"
	for complaint, bolt := range map[string]sdk.Bolt{"sdk.Finisher needs": forgetful{}, "pass a pointer": byPointer{}} {
		wantMention(t, sdk.ServeBolt(bolt, strings.NewReader(handshake), io.Discard).Error(), complaint)
	}
}

func TestARejectedTuplesEmitsAreDroppedBeforeAndAfter(t *testing.T) {
	got := once(t, "1", func(in sdk.Tuple, out *sdk.Output) {
		out.Emit("before")
		out.Reject(errors.New("unwanted"), in)
		out.Emit("after")
	})
	want(t, got.Tuples(), nil)
	want(t, got.Rejected, map[int]string{1: "unwanted"})
}
