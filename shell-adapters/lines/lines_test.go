package lines

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readAll(t *testing.T, reader *Reader) (texts []string) {
	t.Helper()
	for {
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return texts
		} else if err != nil {
			t.Fatal(err)
		}
		if line.Number != int64(len(texts)+1) {
			t.Errorf("line %d is numbered %d", len(texts)+1, line.Number)
		}
		if line.Flaw != nil {
			line.Text = []byte("too long")
		}
		texts = append(texts, string(line.Text))
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const limit = 3 * bufferSize
	longest := strings.Repeat("x", limit)
	for name, test := range map[string]struct {
		input string
		want  []string
	}{
		"empty":             {"", nil},
		"only a BOM":        {utf8Mark, nil},
		"BOM and CRLF":      {utf8Mark + "a\r\n\r\nb\r\n", []string{"a", "", "b"}},
		"a later BOM":       {"a\n" + utf8Mark + "b\n", []string{"a", utf8Mark + "b"}},
		"no last newline":   {"a\nb", []string{"a", "b"}},
		"an inner CR":       {"a\rb\n", []string{"a\rb"}},
		"at the limit":      {utf8Mark + longest + "\r\nb", []string{longest, "b"}},
		"one past it":       {longest + "x\nb", []string{"too long", "b"}},
		"far past, at last": {"a\n" + longest + longest, []string{"a", "too long"}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, input := range []io.Reader{strings.NewReader(test.input), iotest.HalfReader(strings.NewReader(test.input))} {
				reader := NewReader(input, limit)
				if got := readAll(t, reader); !slices.Equal(got, test.want) {
					t.Errorf("got %.40q, want %.40q", got, test.want)
				}
				if reader.Offset() != int64(len(test.input)) {
					t.Errorf("the offset is %d, of %d bytes", reader.Offset(), len(test.input))
				}
			}
		})
	}
}

func TestExactKeepsEverythingButTheNewline(t *testing.T) {
	reader := NewReader(strings.NewReader(utf8Mark+"a\r\n"), 100)
	reader.Exact = true
	if got := readAll(t, reader); !slices.Equal(got, []string{utf8Mark + "a\r"}) {
		t.Errorf("got %q", got)
	}
}

func TestUTF16IsNamed(t *testing.T) {
	if _, err := NewReader(strings.NewReader("\xff\xfea\x00\n\x00"), 100).Next(); !errors.Is(err, ErrWideText) {
		t.Errorf("got %v", err)
	}
}

type endless struct{}

func (endless) Read(into []byte) (int, error) { clear(into); return len(into), nil }

func TestAnOverlongLineIsMeasuredButNotKept(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	line, err := NewReader(io.LimitReader(endless{}, 500_000_000), 1<<20).Next()
	runtime.ReadMemStats(&after)
	if err != nil || line.Flaw == nil || !strings.Contains(line.Flaw.Error(), "500000000 bytes") {
		t.Fatalf("got the flaw %v and the error %v", line.Flaw, err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 {
		t.Errorf("it allocated %d bytes", allocated)
	}
}

func TestTailStart(t *testing.T) {
	long := strings.Repeat("x", 2*bufferSize+5)
	for text, want := range map[string]int64{"": 0, "a": 0, "a\n": 2, "a\nb": 2, "a\n" + long: 2, long: 0} {
		if got, err := TailStart(strings.NewReader(text), int64(len(text))); got != want || err != nil {
			t.Errorf("%.10q: got %d, %v; want %d", text, got, err, want)
		}
	}
}
