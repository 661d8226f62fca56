package protocol_test

import (
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"rainband/multilang/protocol"
	"rainband/tests/fuzzkit"
)

type reading struct {
	// messages has each envelope, followed by its tuples.
	messages, stray []string
	err             error
}

func read(source io.Reader, limit int) (got reading) {
	reader := protocol.NewReader(source, limit)
	reader.Stray = func(text []byte) { got.stray = append(got.stray, string(text)) }
	for {
		frame, err := reader.Next()
		if got.err = err; err != nil {
			return got
		}
		got.messages = append(got.messages, string(frame.Envelope)+string(frame.Tuples.Joined()))
	}
}

const (
	emit    = `{"command":"emit","tuple":["end"]}`
	emitted = `{"command":"emit"}["end"]`
	end     = protocol.Terminator
	roomy   = 64 << 20
)

func TestStrayTextIsReportedAndTheMessageKept(t *testing.T) {
	for text, stray := range map[string][]string{
		emit + end:                               nil,
		"\n\n" + emit + "\r\nend\r\n":            nil,
		"hello\nend\n" + emit + end:              {"hello", "end"},
		"{'a': 1}\nend\n" + emit + end:           {"{'a': 1}", "end"},
		"{\"a\": 1}\nweekend\n" + emit + end:     {`{"a": 1}`, "weekend"},
		"50% {" + emit + end:                     {"50% {"},
		emit + "done" + end:                      {"done"},
		emit + "\n{\"a\": 1}" + end:              {`{"a": 1}`},
		emit + "\ndotsend\n":                     {"dots"},
		emit + "\nenddots\n":                     {"dots"},
		emit + end + "last words":                {"last words"},
		emit[:18] + "\nhi\n" + emit[18:] + end:   {"hi"},
		`{"command":"ls"}` + "\n" + emit + end:   {`{"command":"ls"}`},
		`{"command":"emit"}` + "\n" + emit + end: {`{"command":"emit"}`},
	} {
		for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			if got := read(source, roomy); !slices.Equal(got.messages, []string{emitted}) || !slices.Equal(got.stray, stray) || !errors.Is(got.err, io.EOF) {
				t.Errorf("%q: got %+v", text, got)
			}
		}
	}
}

func TestTextBeforeAMessageFullOfObjects(t *testing.T) {
	got := read(strings.NewReader(`oops{"command":"emit","tuple":[`+strings.Repeat("{},", 1000)+"1]}"+end), roomy)
	if len(got.messages) != 1 || !slices.Equal(got.stray, []string{"oops"}) {
		t.Errorf("got %d messages, %.100q and %v", len(got.messages), got.stray, got.err)
	}
}

// A message that vanished would let the ack behind it lose a tuple.
func TestAMessageIsNeverLostUnnoticed(t *testing.T) {
	const ack = `{"command":"ack","id":"1"}`
	noises := []string{"x", "x\n", "\n", "end", "end\n", "{\n", "}\n", "a\nb", "{\"a\":1}\n", "\nend\n"}
	for _, noise := range noises {
		for at := range len(emit + end) {
			text := (emit + end)[:at] + noise + (emit + end)[at:] + ack + end
			if got := read(strings.NewReader(text), roomy); slices.Contains(got.messages, ack) && len(got.messages) < 2 {
				t.Errorf("%q: only the ack was read", text)
			}
		}
	}
}

func TestAnOverlongMessageIsRefusedBeforeItsEnd(t *testing.T) {
	if got := read(strings.NewReader(emit+end), len(emit)+1); len(got.messages) != 1 {
		t.Errorf("a message within the limit: %v", got.err)
	}
	for _, source := range []io.Reader{strings.NewReader(emit + end), rand.NewChaCha8([32]byte{})} {
		if err := read(io.MultiReader(strings.NewReader("{"), source), 20).err; !strings.Contains(err.Error(), "over the limit of 20") {
			t.Errorf("got %v", err)
		}
	}
}

type trickle struct {
	source io.Reader
	size   int
}

func (t trickle) Read(into []byte) (int, error) { return t.source.Read(into[:min(len(into), t.size)]) }

// Each of these would take hours if the cost were quadratic.
func TestLargeInputsTakeLinearTime(t *testing.T) {
	const size = 4 << 20
	long := `{"command":"log","msg":"` + strings.Repeat("x", size) + `"}`
	for name, text := range map[string]string{
		"one long line":       long + end,
		"many lines":          `{"command":"emit","tuple":[` + strings.Repeat("1,\n", size/3) + "1]}" + end,
		"near terminators":    `{"a":"` + strings.Repeat("x", size) + "\"}\n" + strings.Repeat("bend\n", size/5) + emit + end,
		"braces":              strings.Repeat("{", size) + emit + end,
		"lines of braces":     strings.Repeat("{\n", size/2) + emit + end,
		"text before it all":  strings.Repeat("x\n", size/2) + emit + end,
		"printed terminators": strings.Repeat("{\nend\n", size/60) + emit + end,
	} {
		if got := read(trickle{strings.NewReader(text), 16}, roomy); len(got.messages) != 1 {
			t.Errorf("%s: %d messages and %.200v", name, len(got.messages), got.err)
		}
	}
}

func FuzzReadsDoNotDependOnHowTheyAreSplit(f *testing.F) {
	seeds := []string{emit + end + "hello\n" + emit + "\nxend\n", "{\n\"pid\"\nnoise\n:1}" + end + "{{" + end}
	fuzzkit.Run(f, 1000, seeds, func(t *testing.T, input []byte) {
		text, size := string(input), 1+len(input)%7
		whole, split := read(strings.NewReader(text), roomy), read(trickle{strings.NewReader(text), size}, roomy)
		if !slices.Equal(whole.messages, split.messages) || !slices.Equal(whole.stray, split.stray) || whole.err.Error() != split.err.Error() {
			t.Fatalf("got %+v whole, and %+v split", whole, split)
		}
	})
}

func FuzzASCIIMeansTheSame(f *testing.F) {
	fuzzkit.Run(f, 1000, []string{"plain", "é紅🐳\u2028\ufffd\\"}, func(t *testing.T, input []byte) {
		text := string(input)
		quoted, err := json.Marshal(text)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		ascii := protocol.AppendASCII(nil, quoted)
		var back string
		if err := json.Unmarshal(ascii, &back); err != nil || back != text || slices.Max(ascii) >= utf8.RuneSelf {
			t.Fatalf("%q became %s", text, ascii)
		}
	})
}
