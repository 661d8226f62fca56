package spool

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"rainband/tests/fuzzkit"
)

func sameFrame(a, b frame) bool {
	return a.kind == b.kind && a.first == b.first && a.end() == b.end() && a.note == b.note &&
		bytes.Equal(a.raw, b.raw) && bytes.Equal(a.tuples.Joined(), b.tuples.Joined())
}

// The input is tried as a torn end of a segment, and as a body with the right checksum.
func FuzzFramesSurviveWhatFollowsThem(f *testing.F) {
	whole := []frame{{kind: tuplesFrame, first: 7}, {kind: rejectFrame, first: 9, note: "why", raw: []byte("\xff")}, {kind: endFrame, first: 10, note: "x"}}
	whole[0].tuples.AppendValues([]byte(`"a"`))
	whole[0].tuples.AppendValues([]byte(`[1]`))
	var segment []byte
	var seeds []string
	for _, each := range whole {
		segment = each.encode(segment)
		seeds = append(seeds, string(each.encode(nil)), string(each.encode(nil)[headerSize:]))
	}
	fuzzkit.Run(f, 3000, seeds, func(t *testing.T, input []byte) {
		header := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(len(input))), crc32.ChecksumIEEE(input))
		for _, tail := range [][]byte{input, append(header, input...)} {
			got := decodeFrames(slices.Concat(segment, tail), 7)
			if len(got) < len(whole) || !slices.EqualFunc(got[:len(whole)], whole, sameFrame) {
				t.Fatalf("the frames before it became %+v", got)
			}
			var again []byte
			for _, each := range got {
				if !bytes.ContainsRune([]byte{tuplesFrame, rejectFrame, endFrame}, rune(each.kind)) {
					t.Fatalf("a frame of the unknown kind %q was read", each.kind)
				}
				again = each.encode(again)
			}
			if !slices.EqualFunc(decodeFrames(again, 7), got, sameFrame) {
				t.Fatalf("%+v does not survive being written again", got)
			}
		}
	})
}
