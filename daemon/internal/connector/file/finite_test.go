package file

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"rainband/multilang/component"
)

func TestEveryLineIsEmittedOnceWhateverTheTaskCountsAndStops(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		f := newFolder(t, component.Options{"path": "*", "format": "csv"}, "n")
		f.write("a", "n\n"+numbered(1, 100))
		f.write("b.gz", zip("n\n"+numbered(101, 200)))
		f.write("c", "n\n"+strings.TrimSpace(numbered(201, 300)))
		f.write(".hidden", "x\n")
		var saved []component.Position
		var all []string
		for round := range 8 {
			next := make([]component.Position, 1+random.IntN(4))
			for index := range next {
				l, most := f.openTask(index, len(next), saved), random.IntN(40)
				if round == 7 {
					most = 1000
				}
				got, err := l.take(most)
				f.must(err)
				all, next[index] = append(all, got...), l.stop()
			}
			saved = next
		}
		want := strings.Fields(numbered(1, 300))
		if slices.Sort(all); !slices.Equal(all, slices.Sorted(slices.Values(want))) {
			t.Fatalf("seed %d: got %d records: %v", seed, len(all), all)
		}
	}
}

func TestAppendedInputIsReadOnResuming(t *testing.T) {
	f := newFolder(t, component.Options{"path": "in"})
	f.write("in", "a\nb")
	saved := f.open().want("a", "b").stop()
	saved = f.open(saved).want().stop()
	f.add("in", "\r\nc")
	saved = f.open(saved).want("c").stop()
	f.add("in", "ut\nd\n")
	f.open(saved).want("in:3: "+errGrown.Error(), "d")
}

func TestSkippingAHugeLineShowsSignsOfLife(t *testing.T) {
	const turns = 8
	text := strings.Repeat("x", turns*turnBytes) + "\nnext\n"
	refusal := fmt.Sprintf("in:1: the line takes %d bytes, and rainband.message.max.bytes is 1024", turns*turnBytes+1)
	for _, content := range []string{text, zip(text)} {
		for _, follow := range []bool{false, true} {
			f := newFolder(t, component.Options{"path": "in", "follow": follow})
			f.write("in", content)
			l := f.open().want(refusal, "next")
			if l.stop(); l.pulses < turns {
				t.Errorf("follow %v, zipped %v: got %d signs of life, want %d", follow, content != text, l.pulses, turns)
			}
		}
	}
}

func TestALifeThatIsCutShortLeavesAHugeLineUnread(t *testing.T) {
	f := newFolder(t, component.Options{"path": "in"})
	f.write("in", strings.Repeat("x", 8*turnBytes)+"\n")
	l := f.open()
	ctx, cancel := context.WithCancel(t.Context())
	files, _ := l.spout.input.(*finite)
	files.ctx = ctx
	cancel()
	l.wantFault(errStopped.Error())
	if l.stop(); len(l.got) > 0 || l.pulses != 1 {
		t.Errorf("got %q after %d signs of life, want nothing after one", l.got, l.pulses)
	}
}

func TestAChangedFileIsNoticed(t *testing.T) {
	whole := numbered(1, 5000)
	for name, changed := range map[string]string{
		"emptied": "", "truncated": whole[:len(whole)/2], "another start": "x" + whole[1:],
		"another end": whole[:len(whole)-2] + "x\n", "longer": numbered(2, 9000),
	} {
		t.Run(name, func(t *testing.T) {
			for _, pack := range []func(string) string{strings.Clone, zip} {
				f := newFolder(t, component.Options{"path": "in"})
				f.write("in", pack(whole))
				saved := f.open().want(strings.Fields(whole)...).stop()
				f.write("in", pack(changed))
				f.touch("in", 1e9)
				if _, err := f.tryOpen(0, 1, saved); err == nil || !strings.Contains(err.Error(), "truncated or replaced") {
					t.Errorf("opening gave the error %v", err)
				}
			}
		})
	}
}

func TestTheSameContentInANewFileIsResumed(t *testing.T) {
	f := newFolder(t, component.Options{"path": "in"})
	f.write("in", "a\nb\n")
	first := f.open()
	_, err := first.take(1)
	f.must(err)
	saved := first.stop()
	f.must(os.RemoveAll(f.dir))
	f.dir = t.TempDir()
	f.write("in", "a\nb\n")
	f.open(saved).want("b")
}

func TestAFileThatIsRewrittenOrCutShortIsNotTakenForWhole(t *testing.T) {
	f := newFolder(t, component.Options{"path": "in"})
	f.write("in", numbered(1, 50_000))
	l := f.open()
	_, err := l.take(1)
	f.must(err)
	f.write("in", numbered(2, 60_000))
	l.wantFault("truncated or replaced")

	zipped := zip(numbered(1, 5000))
	f.write("in", zipped[:len(zipped)/2])
	f.open().wantFault("unexpected EOF")
}

func TestEncodings(t *testing.T) {
	for encoding, text := range map[string]string{
		"gbk":    "\xd3\xea\n\xff\xff\nb\n",
		"utf-16": "\xfe\xff\x96\xe8\x00\n\xd8\x00\x00\n\x00b\x00\n",
	} {
		f := newFolder(t, component.Options{"path": "in", "encoding": encoding})
		f.write("in", text)
		first := f.open()
		if got, err := first.take(1); err != nil || got[0] != "雨" {
			t.Errorf("%s: got %q, %v", encoding, got, err)
		}
		f.open(first.stop()).want("in:2: text is not valid "+encoding, "b")
	}
}

func TestCSVIsReadByItsHeader(t *testing.T) {
	with := component.Options{"path": "in", "format": "csv", "types": map[string]any{"n": "int"}, "optional": []any{"n"}}
	f := newFolder(t, with, "n", "name")
	f.write("in", "\uFEFF\r\n Name ,other,n,\r\nann,x,1,\r\n,,,\r\n\"b,\"\"\r\nb\",x,\r\nshort\r\nc,x,three\r\n"+
		"5\" disk,x,4\r\nName,other,n,\r\nd,x,5\r\n\"open,x,6\r\ne,x,7")
	f.open().want(`1,"ann`, `null,"b,\"\u000ab`, "in:7: it has 1 columns, and the header has 4", `in:8: n: "three" is not an int`,
		`in:9: bare " in non-quoted-field`, `5,"d`, `in:12: extraneous or missing " in quoted-field, in a row whose quotes run on to line 13`)

	for text, fault := range map[string]string{
		"name;n\na;1\n": "set `delimiter: \";\"`", "Report\nname,n\n": "header_line", "n,name,n\n": `two columns named "n"`,
		"name,n\ra,1\r": "CR alone",
	} {
		f.write("in", text)
		f.open().wantFault(fault)
	}
	f.write("in", "n, name\n1, \"a, b\"\n2, c\n")
	f.open().want(`1,"a, b`, `2,"c`)
	f.with["delimiter"], f.with["header_line"] = "tab", int64(2)
	f.write("in", "A \"title\nname\tn\na,b\t1\n")
	f.open().want(`1,"a,b`)
}

func TestJSONLinesAreReadByKey(t *testing.T) {
	f := newFolder(t, component.Options{"path": "in", "format": "jsonl", "optional": []any{"b"}}, "a", "b")
	f.write("in", `{"b": {"a": 1}, "c": 0, "\u0061": 1.50}`+"\n\n"+`{"a":2}`+"\n"+`{"b":3}`+"\n"+`{"a":4`+"\n"+`{"a":NaN}`+"\n[5, 6]\n")
	f.open().want(`1.50,{"a": 1}`, `2,null`, "in:4: the object has no key \"a\"; list it under `optional` to get null",
		"in:5: it is not one whole JSON value", "in:6: JSON cannot carry NaN", "5,6")
}
