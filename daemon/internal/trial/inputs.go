package trial

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"rainband/multilang/component"
	"rainband/shell-adapters/columns"
)

// Inputs collects a bolt's tuples as people type them: a JSON array, an object of several fields, or the text of a lone one.
type Inputs struct {
	Fields []string
	// Text takes every input as text, even one that is blank or starts with a bracket.
	Text   bool
	Tuples component.Tuples
}

// Add adds one tuple.
func (in *Inputs) Add(text []byte) (err error) {
	var tuple component.Tuples
	switch {
	case !in.Text && bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")):
		if err = tuple.Append(text); err != nil && len(in.Fields) == 1 {
			err = fmt.Errorf("%w; pass --text if it is meant as text", err)
		}
	case len(in.Fields) == 1:
		err = tuple.AppendText(text)
	case !in.Text && bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")):
		err = columns.NewDecoder(columns.JSONL, in.Fields, nil).Decode(&tuple, text)
	default:
		err = fmt.Errorf("give a JSON array or object with a value for each of the fields %v", in.Fields)
	}
	if err == nil {
		err = tuple.Check(in.Fields)[0]
	}
	if err == nil {
		in.Tuples.AppendRange(&tuple, 0, 1)
	}
	return err
}

// maxInputBytes limits what is read, all of which is checked before the bolt starts.
const maxInputBytes = 256 << 20

// AddLines adds a tuple for each line.
func (in *Inputs) AddLines(source io.Reader) error {
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, maxInputBytes)
	for number := 1; lines.Scan(); number++ {
		line := lines.Bytes()
		if number == 1 {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if !in.Text && len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := in.Add(line); err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if in.Tuples.Size() > maxInputBytes {
			return errTooMuch
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooMuch
	}
	return lines.Err()
}

var errTooMuch = fmt.Errorf("a test takes at most %d MiB of tuples", maxInputBytes>>20)
