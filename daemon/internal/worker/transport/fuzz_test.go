package transport

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"rainband/tests/fuzzkit"
)

// allowed returns how much of a stream of ZMTP frames comes before the first header that is cut short or over a limit.
func allowed(frames []byte) (size int) {
	for parts := 0; size+2 <= len(frames); {
		flags, header, body := frames[size], 2, uint64(frames[size+1])
		if flags&2 != 0 {
			if header = 9; size+header > len(frames) {
				break
			}
			body = binary.BigEndian.Uint64(frames[size+1:])
		}
		if parts = (parts + 1) * int(flags&1); parts > 1 || body > commandBytes {
			break
		}
		size = min(size+header+int(body), len(frames))
	}
	return size
}

func FuzzTheGuardPassesOnlyBoundedFrames(f *testing.F) {
	greeting := bytes.Repeat([]byte{0xff}, greetingBytes)
	seeds := []string{"\x04\x05\x04PING\x01\x01a\x00\x02bc\x00\x00", "\x02\x00\x00\x00\x00\x00\x00\x01\x00" + strings.Repeat("x", 256) + "\x01\x00\x01\x00"}
	fuzzkit.Run(f, 2000, seeds, func(t *testing.T, frames []byte) {
		stream := append(bytes.Clone(greeting), frames...)
		for _, source := range []io.Reader{bytes.NewReader(stream), iotest.OneByteReader(bytes.NewReader(stream))} {
			if got, err := io.ReadAll(newGuard(source)); !bytes.Equal(got, stream[:greetingBytes+allowed(frames)]) {
				t.Fatalf("it passed %d bytes, want %d: %v", len(got)-greetingBytes, allowed(frames), err)
			}
		}
	})
}
