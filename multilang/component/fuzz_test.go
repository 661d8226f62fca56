package component_test

import (
	"bytes"
	"testing"

	"rainband/multilang/component"
	"rainband/tests/fuzzkit"
)

func FuzzUnpackTakesOnlyWhatPackWrites(f *testing.F) {
	var tuples component.Tuples
	seeds := []string{string(tuples.Pack(nil))}
	for _, value := range []string{`"a"`, `[1,{}]`, `null`} {
		tuples.AppendValues([]byte(value))
		seeds = append(seeds, string(tuples.Pack(nil)))
	}
	fuzzkit.Run(f, 3000, seeds, func(t *testing.T, packed []byte) {
		var tuples component.Tuples
		if !tuples.Unpack(bytes.Clone(packed)) {
			return
		}
		var each [][]byte
		for i := range tuples.Len() {
			if each = append(each, tuples.At(i)); each[i][0] != '[' || each[i][len(each[i])-1] != ']' {
				t.Fatalf("tuple %d is %q", i, each[i])
			}
		}
		if !bytes.Equal(tuples.Pack(nil), packed) || !bytes.Equal(tuples.Joined(), bytes.Join(each, []byte(","))) {
			t.Fatalf("it holds %q, and packs as %q", tuples.Joined(), tuples.Pack(nil))
		}
	})
}
