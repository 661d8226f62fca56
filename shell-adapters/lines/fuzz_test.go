package lines

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"rainband/tests/fuzzkit"
)

func FuzzLinesAgreeWithSplitting(f *testing.F) {
	const limit = 20
	seeds := []string{"\ufeffa\r\n\r\nb", "one\n" + strings.Repeat("x", limit) + "\r\n" + strings.Repeat("y", 3*limit) + "\nlast\n", "\xff\xfea\x00"}
	fuzzkit.Run(f, 2000, seeds, func(t *testing.T, text []byte) {
		// The smallest buffer that there is, so that lines overrun it.
		reader := NewBytesReader(nil, limit)
		reader.input.Reset(bytes.NewReader(text))
		var number int64
		for want := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
			want, number = strings.TrimSuffix(strings.TrimSuffix(want, "\n"), "\r"), number+1
			got, err := reader.Next()
			if errors.Is(err, ErrWideText) && text[0] >= 0xfe {
				return
			}
			if err != nil || got.Number != number || (got.Flaw != nil) != (len(want) > limit) || (got.Flaw == nil && string(got.Text) != want) {
				t.Fatalf("line %d is %+v, %v; want %q", number, got, err, want)
			}
		}
		if _, err := reader.Next(); !errors.Is(err, io.EOF) || reader.Offset() != int64(len(text)) {
			t.Fatalf("it ended with %v, at %d of %d bytes", err, reader.Offset(), len(text))
		}
	})
}
