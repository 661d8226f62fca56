package sdk_test

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"rainband/multilang/sdk"
	"rainband/multilang/sdk/sdktest"
)

type appender struct{}

func (appender) Process(in sdk.Tuple, out *sdk.Output) error {
	item := in.At(1).Text()
	out.Emit(len(sdk.StateOf[[]string](out).Update(in.At(0), func(items *[]string) { *items = append(*items, item) })))
	if item == "poison" {
		return errors.New(item)
	}
	return nil
}

func (appender) ProcessExpired(key, value sdk.Value, out *sdk.Output) error {
	_, found := sdk.StateOf[sdk.Value](out).Get(key)
	out.Emit(key, value, found)
	return nil
}

func TestAFailedTupleLeavesNoTraceInState(t *testing.T) {
	bolt := sdktest.StartBolt(t, appender{}, sdktest.Options{State: true})
	bolt.Restore(1, []string{"old"})
	got := bolt.Process([]any{1, "a"}, []any{1, "poison"}, []any{2, "poison"}, []any{sdk.Value("1.0"), "b"})
	if !slices.Equal(got.Tuples(), []string{"[2]", "[3]"}) || !slices.Equal(got.Acked, []int{1, 4}) || len(got.Failed) != 2 {
		t.Errorf("got %+v", got)
	}
	if want := map[string]string{"1": `["old","a","b"]`}; !maps.Equal(bolt.State(), want) {
		t.Errorf("the state is %v, want %v", bolt.State(), want)
	}
	if got := bolt.Expire(1).Tuples(); !slices.Equal(got, []string{`[1,["old","a","b"],false]`}) {
		t.Errorf("on expiry got %v", got)
	}
}

func TestMisuseOfStateIsNamed(t *testing.T) {
	type hidden struct{ count int }
	values := []any{map[string][]hidden{"a": {{1}}}, math.NaN(), time.Unix(0, 0).UTC()}
	set := sdk.BoltFunc(func(in sdk.Tuple, out *sdk.Output) error {
		sdk.StateOf[any](out).Set("k", values[in.At(0).Int()])
		return nil
	})
	got := sdktest.StartBolt(t, set, sdktest.Options{State: true}).Process([]any{0}, []any{0}, []any{1}, []any{2})
	for input, want := range map[int]string{1: "drop the field count", 2: "drop the field count", 3: "NaN"} {
		if !strings.Contains(got.Failed[input], want) || len(got.Acked) != 1 {
			t.Errorf("input %d: got %+v, want %q", input, got, want)
		}
	}
	if got := sdktest.StartBolt(t, set, sdktest.Options{}).Process([]any{2}); !strings.Contains(got.Failed[1], "`state: true`") {
		t.Errorf("without state got %+v", got)
	}
}

func TestAWindowReachesItsHandler(t *testing.T) {
	bolt := sdktest.StartBolt(t, sdk.WindowFunc(func(window sdk.Window, out *sdk.Output) error {
		out.Emit(window.Key, window.Start.IsZero(), window.End, window.Tuples[1].Get("n"))
		return nil
	}), sdktest.Options{Fields: []string{"n"}, Window: true})
	got := bolt.ProcessWindow("a", time.Time{}, time.UnixMilli(1500), []any{1}, []any{2})
	if !slices.Equal(got.Tuples(), []string{`["a",true,"1970-01-01T00:00:01.5Z",2]`}) {
		t.Errorf("got %+v", got)
	}
}

type counting struct{ sent int }

func (c *counting) Next(out *sdk.Output) error      { c.sent++; out.Emit(c.sent); return nil }
func (c *counting) Position() (any, error)          { return c.sent, nil }
func (c *counting) SeekTo(position sdk.Value) error { return position.Decode(&c.sent) }

func TestASpoutResumes(t *testing.T) {
	first := sdktest.StartSpout(t, &counting{}, sdktest.Options{})
	first.Next(2)
	got := sdktest.StartSpout(t, &counting{}, sdktest.Options{Position: first.Position()}).Next(1)
	if !slices.Equal(got.Tuples(), []string{"[3]"}) {
		t.Errorf("got %+v", got)
	}
}
