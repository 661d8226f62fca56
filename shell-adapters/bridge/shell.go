package bridge

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"rainband/multilang/component"
	"rainband/multilang/sdk"
	"rainband/shell-adapters/lines"
)

// The verbs that end a piece of work, with its status: one tuple of a batch, or a whole line of code.
const (
	verbReport = "report"
	verbEnd    = "end"
)

const (
	answerBuffer = 64 << 10
	// shortLine is the length up to which Bash is quicker reading a byte at a time.
	shortLine = 80
	nap       = 200 * time.Microsecond
)

// shell is the two pipes to the script. rainband.sh describes what goes over them.
type shell struct {
	code    io.Writer
	answers *bufio.Reader
	// readsBySize says that the script's Bash has `read -N`.
	readsBySize bool
	// busy says that the script has much work ahead. Answers are then left to pile up between reads,
	// which spares both processes a wake-up for each.
	busy   bool
	peeked *answer
	lost   chan error
}

// answer is one call of a function of rainband.sh.
type answer struct {
	verb  string
	tuple uint64
	args  []string
}

func newShell(code io.Writer, answers io.Reader) *shell {
	sh := &shell{code: code, lost: make(chan error, 1)}
	sh.answers = bufio.NewReaderSize(&pacedReader{source: answers, busy: &sh.busy}, answerBuffer)
	return sh
}

type pacedReader struct {
	source io.Reader
	busy   *bool
	last   int
}

func (p *pacedReader) Read(into []byte) (_ int, err error) {
	if *p.busy && p.last < answerBuffer/8 {
		timeout := unix.NsecToTimeval(nap.Nanoseconds()) // time.Sleep rounds up to a millisecond
		_, _ = unix.Select(0, nil, nil, nil, &timeout)
	}
	p.last, err = p.source.Read(into)
	return p.last, err
}

// send has the script run one line of Bash.
func (s *shell) send(code string) {
	if s.readsBySize && len(code) > shortLine {
		code = strconv.Itoa(len(code)) + "\n" + code
	} else {
		code += "\n"
	}
	s.write(code)
}

func (s *shell) write(text string) {
	if _, err := io.WriteString(s.code, text); err != nil {
		s.lose(nil)
	}
}

// dismiss ends the script, whose exit the host is waiting for.
func (s *shell) dismiss(cause error) {
	code := "exit 0\n"
	if cause != nil {
		code = "printf '%s\\n' " + quote(strings.ReplaceAll(cause.Error(), "\x00", "")) + " >&2; exit 1\n"
	}
	_, _ = io.WriteString(s.code, code) // it may have exited already
}

// lose never returns. An error would have the SDK blame each remaining tuple for the script's death.
func (s *shell) lose(cause error) {
	s.lost <- cause
	select {}
}

func (s *shell) next() *answer {
	next := s.peek()
	s.peeked = nil
	return next
}

func (s *shell) peek() *answer {
	if s.peeked != nil {
		return s.peeked
	}
	header := s.word()
	verb, numbers, _ := strings.Cut(header, " ")
	countText, tupleText, _ := strings.Cut(numbers, " ")
	count, countErr := strconv.ParseUint(countText, 10, 31)
	tuple, tupleErr := strconv.ParseUint(tupleText, 10, 64)
	if countErr != nil || tupleErr != nil {
		s.lose(fmt.Errorf("the script sent %.80q out of turn: it must leave RAINBAND_TUPLE and descriptor 98 alone, "+
			"and not emit from several jobs at once", header))
	}
	s.peeked = &answer{verb: verb, tuple: tuple}
	for range count {
		s.peeked.args = append(s.peeked.args, s.word())
	}
	return s.peeked
}

func (s *shell) word() string {
	word, err := s.answers.ReadString(0)
	if err != nil {
		s.lose(nil) // the host reports the script's exit
	}
	return word[:len(word)-1]
}

// appendWord appends a value as one word of Bash: a string's text, or else its JSON.
func appendWord(into []byte, value sdk.Value) ([]byte, error) {
	text, isString := component.Unquote(value)
	switch {
	case !isString:
		text = value
	case bytes.IndexByte(text, 0) >= 0:
		return into, errors.New("it holds a NUL, which Bash cannot carry")
	case lines.Mangled(text, value):
		return into, errors.New("it holds half of a surrogate pair, which Bash cannot carry")
	}
	return appendQuoted(into, text), nil
}

// appendQuoted keeps to one line. Bash expands nothing between single quotes, but uses the bytes 1
// and 127 as its own escapes, which it mishandles in the assignment of an array.
func appendQuoted(into, text []byte) []byte {
	// In a multibyte locale Bash measures the rest of a word at each quote. The default of an unset
	// variable is expanded by itself, so pieces of that form keep a long text from taking quadratic time.
	const pieceBytes = 4096
	for first := true; first || len(text) > 0; first = false {
		end := min(pieceBytes, len(text))
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		if first {
			into = appendPiece(into, text[:end])
		} else {
			into = append(appendPiece(append(into, "${__rainband_unset-"...), text[:end]), '}')
		}
		text = text[end:]
	}
	return into
}

func appendPiece(into, text []byte) []byte {
	into = append(into, '\'')
	for _, c := range text {
		switch c {
		case '\'':
			into = append(into, `'\''`...)
		case '\n':
			into = append(into, `'$'\n''`...)
		case 1:
			into = append(into, `'"$__rainband_soh"'`...)
		case 127:
			into = append(into, `'"$__rainband_del"'`...)
		default:
			into = append(into, c)
		}
	}
	return append(into, '\'')
}

func quote(text string) string { return string(appendQuoted(nil, []byte(text))) }
