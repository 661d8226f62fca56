package component_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"rainband/multilang/component"
	"rainband/tests/fuzzkit"
)

var samples = []string{
	`[]`, ` [ 1 , "a" ] `, "[1,\r\n2]", `[-0.5e+3,true,false,null]`, `[{"a":[{}],"b":"}"}]`, `["\u00e9\n\"\\\/","紅🐳"]`, `["\ud800"]`,
	``, `[`, `[1,]`, `[,]`, `[01]`, `[1.]`, `[-]`, `[1e]`, `[.5]`, `[tru]`, `[1] 2`, `["\x"]`, `["\u12g4"]`, "[\"\t\"]", "[\"\xff\"]", "[\x00]",
	`[{"a"}]`, `[{"a":1,}]`, `[{1:2}]`, `[NaN]`, `[-Infinity]`, `"a"`, `{}`,
}

func compact(t *testing.T, text []byte) string {
	t.Helper()
	var out bytes.Buffer
	if err := json.Compact(&out, text); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return out.String()
}

// checkAppend holds Append and Values to what encoding/json makes of the text.
func checkAppend(t *testing.T, text []byte) {
	t.Helper()
	var want []json.RawMessage
	valid := json.Unmarshal(text, &want) == nil && want != nil && utf8.Valid(text)
	var tuples component.Tuples
	err := tuples.Append(text)
	if err != nil && bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > component.MaxDepth {
		return
	}
	if (err == nil) != valid || (tuples.Len() == 1) != valid {
		t.Fatalf("%q: got %v, but encoding/json says valid=%v", text, err, valid)
	}
	if !valid {
		return
	}
	got := tuples.At(0).Values(nil)
	same := slices.EqualFunc(got, want, func(a []byte, b json.RawMessage) bool { return compact(t, a) == compact(t, b) })
	if !same || bytes.ContainsAny(tuples.At(0), "\r\n") || len(tuples.Check(make([]string, len(want)))) > 0 {
		t.Fatalf("%q: got the values %q", text, got)
	}
}

func FuzzAppendAgreesWithEncodingJSON(f *testing.F) {
	fuzzkit.Run(f, 3000, samples, checkAppend)
}

func TestMutatedTuplesAgreeWithEncodingJSON(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 0)), strings.Join(samples, "")
	for range 100_000 {
		text := []byte(samples[random.IntN(7)])
		for range 1 + random.IntN(2) {
			at := random.IntN(len(text))
			text = slices.Replace(text, at, at+random.IntN(2), alphabet[random.IntN(len(alphabet))])
		}
		checkAppend(t, text)
	}
}

func TestNestingIsLimitedWithoutRecursingFurther(t *testing.T) {
	for depth, allowed := range map[int]bool{component.MaxDepth: true, component.MaxDepth + 1: false, 5_000_000: false} {
		var tuples component.Tuples
		err := tuples.Append([]byte(strings.Repeat("[", depth+1) + strings.Repeat("]", depth+1)))
		if (err == nil) != allowed || (err != nil && !strings.Contains(err.Error(), "nested")) {
			t.Errorf("a value nested %d deep: %v", depth, err)
		}
	}
}

func TestEachFlawIsBlamedOnItsOwnTuple(t *testing.T) {
	message := "{\"a\":1, \"tuples\":[[NaN],[1,2],[1],[\"\xff\"],7,[\n2]],\"b\":{\"tuple\":[]}}"
	var tuples component.Tuples
	envelope, size := component.CutTuples([]byte(message+"more"), nil, &tuples)
	if string(envelope) != `{"a":1,"b":{"tuple":[]}}` || size != len(message) || tuples.Len() != 6 {
		t.Fatalf("got %s, size %d and %d tuples", envelope, size, tuples.Len())
	}
	problems := tuples.Check([]string{"n"})
	for i, want := range []string{"NaN", "wrong number of values: 2", "<nil>", "UTF-8", "list", "<nil>"} {
		if got := fmt.Sprint(problems[i]); !strings.Contains(got, want) {
			t.Errorf("tuple %d: got %s, want %s", i, got, want)
		}
	}
}

func FuzzCutTuplesTakesEveryValidObject(f *testing.F) {
	var seeds []string
	for _, sample := range samples {
		seeds = append(seeds, `{"command":"emit","tuple":`+sample+`}`, `{"tuples":[`+sample+`,[1]], "x":`+sample+`}`)
	}
	fuzzkit.Run(f, 3000, seeds, func(t *testing.T, text []byte) {
		var tuples component.Tuples
		envelope, size := component.CutTuples(text, nil, &tuples)
		if !json.Valid(text) || text[0] != '{' || (size < 0 && bytes.Contains(text, []byte(`"tuples"`))) {
			return
		}
		if size != len(bytes.TrimSpace(text)) || !json.Valid(envelope) || !json.Valid(fmt.Appendf(nil, "[%s]", tuples.Joined())) {
			t.Fatalf("%q: got size %d, %q and %q", text, size, envelope, tuples.Joined())
		}
	})
}

func FuzzTextSurvivesQuoting(f *testing.F) {
	fuzzkit.Run(f, 3000, samples, func(t *testing.T, text []byte) {
		var tuples component.Tuples
		if err := tuples.AppendText(text); (err == nil) != utf8.Valid(text) {
			t.Fatalf("%q: %v", text, err)
		} else if err != nil {
			return
		}
		checkAppend(t, tuples.At(0))
		if back, _ := component.Unquote(tuples.At(0).Values(nil)[0]); !bytes.Equal(back, text) {
			t.Fatalf("%q came back as %q", text, back)
		}
	})
}

func TestUnquoteUndoesEveryEscape(t *testing.T) {
	for _, quoted := range []string{`"a\"\\\/\b\f\n\r\t红"`, `"\\n\\"`, `"\n\u00e9\ud83c\udf27"`} {
		var want string
		if err := json.Unmarshal([]byte(quoted), &want); err != nil {
			t.Fatal(err)
		}
		if got, ok := component.Unquote([]byte(quoted)); !ok || string(got) != want {
			t.Errorf("%s gave %q, want %q", quoted, got, want)
		}
	}
}

func TestSlicingCopyingAndPackingAgreeWithAList(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	var tuples component.Tuples
	var model []string
	for step := range 5000 {
		from := random.IntN(len(model) + 1)
		to := from + random.IntN(len(model)-from+1)
		switch random.IntN(8) {
		case 0:
			tuples, model = tuples.Slice(from, to), slices.Clone(model[from:to])
		case 1:
			source := tuples.Slice(0, tuples.Len())
			tuples.AppendRange(&source, from, to)
			model = append(model, model[from:to]...)
		case 2:
			if !tuples.Unpack(tuples.Pack(nil)) {
				t.Fatalf("step %d: Unpack refused what Pack wrote", step)
			}
		default:
			model = append(model, fmt.Sprintf("[%d]", step))
			if err := tuples.Append([]byte(model[len(model)-1])); err != nil {
				t.Fatal(err)
			}
		}
		last := len(model) - 1
		if string(tuples.Joined()) != strings.Join(model, ",") || tuples.Len() != len(model) || (last >= 0 && string(tuples.At(last)) != model[last]) {
			t.Fatalf("step %d: got %s, want %v", step, tuples.Joined(), model)
		}
	}
}
