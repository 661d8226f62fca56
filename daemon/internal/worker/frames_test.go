package worker_test

import (
	"bytes"
	"encoding/hex"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"rainband/multilang/formats"
	"rainband/tests/fuzzkit"
)

var record = flag.Bool("record", false, "write the fixture of today's frames")

// framesFixture has, in hex, a line for each frame of a real run. Workers of one version must understand each other.
var framesFixture = fmt.Sprintf("testdata/frames-%d.txt", formats.Transport.Version)

func recordedFrames(tb testing.TB) (frames []string) {
	tb.Helper()
	text, err := os.ReadFile(framesFixture)
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.FieldsSeq(string(text)) {
		frame, err := hex.DecodeString(line)
		if err != nil {
			tb.Fatal(err)
		}
		frames = append(frames, string(frame))
	}
	return frames
}

func TestRecordedFramesAreReadToTheirEnds(t *testing.T) {
	if *record {
		var lines []string
		for _, frame := range realFrames(t) {
			lines = append(lines, hex.EncodeToString(frame)+"\n")
		}
		slices.Sort(lines)
		if err := os.WriteFile(framesFixture, []byte(strings.Join(slices.Compact(lines), "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	w := receiver(t)
	for _, frame := range recordedFrames(t) {
		if err := w.Receive("1", []byte(frame)); err != nil || w.Receive("1", []byte(frame[:len(frame)-1])) == nil {
			t.Fatalf("the layout of %x has changed (%v). Raise formats.Transport if that version has been released, and then run\n"+
				"go test ./daemon/internal/worker -run RecordedFrames -record", frame, err)
		}
	}
	if w.Status().Activity == 0 {
		t.Error("no frame brought a tuple")
	}
}

func FuzzARefusedFrameMovesNothing(f *testing.F) {
	fuzzkit.Run(f, 300, recordedFrames(f), func(t *testing.T, frame []byte) {
		w := receiver(t)
		err := w.Receive("1", bytes.Clone(frame))
		if err != nil && w.Status().Activity != 0 {
			t.Errorf("it moved a tuple, and gave %v", err)
		}
		if again := w.Receive("1", frame); (again == nil) != (err == nil) {
			t.Errorf("it gave %v, and then %v", err, again)
		}
	})
}
