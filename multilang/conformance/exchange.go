package conformance

import (
	"bytes"
	"fmt"
	"io"
)

// An exchange keeps this many lines, the latest, and this much of each.
const (
	exchangeLines = 40
	exchangeWidth = 400
)

// exchange records the lines that pass between the host and the child, for a reader to follow.
type exchange struct{ lines []string }

func (e *exchange) add(line string) {
	e.lines = append(e.lines[max(len(e.lines)+1-exchangeLines, 0):], line)
}

// side returns a writer for one direction, whose lines are shown after the mark.
func (e *exchange) side(mark string) io.Writer { return &exchangeSide{exchange: e, mark: mark} }

type exchangeSide struct {
	exchange *exchange
	mark     string
	line     []byte
}

func (s *exchangeSide) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		s.line = append(s.line, part[:min(len(part), exchangeWidth-len(s.line))]...)
		if !bytes.HasSuffix(part, []byte("\n")) {
			break
		}
		if line := bytes.TrimSpace(s.line); len(line) > 0 && string(line) != "end" {
			s.exchange.add(fmt.Sprintf("%s %s", s.mark, line))
		}
		s.line = s.line[:0]
	}
	return len(data), nil
}
