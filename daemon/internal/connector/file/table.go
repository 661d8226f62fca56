package file

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

func delimiterOf(with component.Options) (rune, error) {
	text := with.Text("delimiter")
	if text == "tab" || text == `\t` {
		return '\t', nil
	}
	delimiter, size := utf8.DecodeRuneInString(text)
	if size != len(text) || strings.ContainsRune("\x00\"\r\n\uFFFD", delimiter) {
		return 0, fmt.Errorf("the delimiter must be one character, or tab, and %q cannot be it", text)
	}
	return delimiter, nil
}

// table reads CSV, and picks the columns that are named like the spout's fields.
type table struct {
	fields     []string
	headerLine int64
	delimiter  []byte
	// header is as it was written. names has it trimmed, and picks the column of each field.
	header *[]string
	names  []string
	picks  []int
	row    rowReader
	// parser is spared the rows that only need cutting at each delimiter.
	parser *csv.Reader
	cells  [][]byte
	// unquoted holds the cells that come from the parser.
	unquoted []byte
	// values is the last row's text for each field, or empty if that row has no tuple.
	values [][]byte
}

func newTable(task *component.Task, with component.Options, text *lines.Reader, header *[]string) *table {
	delimiter, _ := delimiterOf(with)
	t := &table{
		fields: task.Outputs[component.DefaultStream], headerLine: with.Int("header_line"), header: header,
		delimiter: utf8.AppendRune(nil, delimiter), row: rowReader{lines: text, limit: task.MaxMessageBytes},
	}
	t.parser = csv.NewReader(bufio.NewReader(&t.row))
	t.parser.Comma, t.parser.FieldsPerRecord, t.parser.ReuseRecord = delimiter, -1, true
	return t
}

func (t *table) next() (lines.Line, error) {
	if t.values = t.values[:0]; t.picks == nil && *t.header != nil {
		if err := t.applyHeader(); err != nil {
			return lines.Line{}, err
		}
	}
	record, err := t.row.lines.Next()
	if err != nil || record.Number < t.headerLine {
		return lines.Line{Number: record.Number}, err
	}
	if record.Flaw == nil {
		if record, err = t.split(record); err != nil {
			return record, err
		}
	}
	switch {
	case record.Flaw != nil && *t.header == nil:
		return record, fmt.Errorf("its header on line %d is not CSV: %w%s", record.Number, record.Flaw, headerHint(string(record.Text), t.delimiter))
	case record.Flaw != nil || isBlank(t.cells):
		return record, nil
	case *t.header == nil:
		for _, cell := range t.cells {
			*t.header = append(*t.header, string(cell))
		}
		return record, t.applyHeader()
	}
	record.Flaw = t.pick()
	return record, nil
}

// split fills cells from the row that starts with a line, and returns all of its text.
func (t *table) split(first lines.Line) (lines.Line, error) {
	t.cells = t.cells[:0]
	if bytes.IndexByte(first.Text, '"') < 0 && !t.parser.TrimLeadingSpace {
		t.cells = slices.AppendSeq(t.cells, bytes.SplitSeq(first.Text, t.delimiter))
		return first, nil
	}
	t.row.begin(first.Text)
	cells, err := t.parser.Read()
	first.Text = bytes.TrimSuffix(t.row.text, []byte("\n"))
	if t.row.fault != nil {
		return first, t.row.fault
	}
	if flaw, isFlaw := errors.AsType[*csv.ParseError](err); isFlaw {
		err = flaw.Err
	}
	if more := bytes.Count(first.Text, []byte("\n")); err != nil && more > 0 {
		err = fmt.Errorf("%w, in a row whose quotes run on to line %d", err, first.Number+int64(more))
	}
	first.Flaw = err
	t.unquoted = t.unquoted[:0]
	for _, cell := range cells {
		t.unquoted = append(t.unquoted, cell...)
		t.cells = append(t.cells, t.unquoted[len(t.unquoted)-len(cell):])
	}
	return first, nil
}

// pick fills values from cells, unless they are the header, which files that were joined repeat.
func (t *table) pick() error {
	header := t.names
	if slices.EqualFunc(t.cells, header, func(cell []byte, name string) bool { return string(trimName(cell)) == name }) {
		return nil
	}
	shared := min(len(t.cells), len(header))
	if len(t.cells) != len(header) && (!isBlank(t.cells[shared:]) || strings.Join(header[shared:], "") != "") {
		return fmt.Errorf("it has %d columns, and the header has %d", len(t.cells), len(header))
	}
	for _, column := range t.picks {
		t.values = append(t.values, t.cells[column])
	}
	return nil
}

// applyHeader takes a space after every delimiter of the header to be the file's layout, and not part of its values.
func (t *table) applyHeader() (err error) {
	padded := len(*t.header) > 1 && t.parser.Comma != '\t'
	for i, name := range *t.header {
		t.names = append(t.names, string(trimName([]byte(name))))
		padded = padded && (i == 0 || strings.HasPrefix(name, " "))
	}
	t.parser.TrimLeadingSpace = padded
	t.picks, err = t.findColumns()
	return err
}

func (t *table) findColumns() (picks []int, _ error) {
	header := t.names
	for _, field := range t.fields {
		named := func(name string) bool { return name == field }
		if !slices.Contains(header, field) {
			named = func(name string) bool { return strings.EqualFold(name, field) }
		}
		column := slices.IndexFunc(header, named)
		if column < 0 {
			return nil, fmt.Errorf("it has no column %q; its header is %.40q%s",
				field, header[:min(len(header), 30)], headerHint(strings.Join(header, " "), t.delimiter))
		}
		if slices.ContainsFunc(header[column+1:], named) {
			return nil, fmt.Errorf("it has two columns named %q; rename one", field)
		}
		picks = append(picks, column)
	}
	return picks, nil
}

func headerHint(header string, delimiter []byte) string {
	if !utf8.ValidString(header) || strings.Contains(header, "\x00") {
		return "; it is not UTF-8, so set `encoding`"
	}
	for _, other := range []string{"\t", ";", ",", "|"} {
		if other != string(delimiter) && strings.Contains(header, other) && !strings.HasPrefix(header, "sep=") {
			return fmt.Sprintf("; set `delimiter: %q` if that separates its columns, or `header_line` if the header is further down", other)
		}
	}
	return "; set `header_line` if the header is further down"
}

func trimName(cell []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(cell, []byte("\uFEFF"))) }

func isBlank(cells [][]byte) bool {
	return !slices.ContainsFunc(cells, func(cell []byte) bool { return len(bytes.TrimSpace(cell)) > 0 })
}

// rowReader hands the parser a line at a time, so that it never reads past its row, and keeps the row's text.
type rowReader struct {
	lines *lines.Reader
	limit int
	text  []byte
	given int
	// fault is that of the input, rather than of the row.
	fault error
}

func (r *rowReader) begin(line []byte) {
	r.text, r.given = append(append(r.text[:0], line...), '\n'), 0
}

func (r *rowReader) Read(into []byte) (int, error) {
	if r.given == len(r.text) {
		if len(r.text) > r.limit {
			return 0, fmt.Errorf("the row is over rainband.message.max.bytes, which is %d", r.limit)
		}
		line, err := r.lines.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				r.fault = err
			}
			return 0, err
		}
		if line.Flaw != nil {
			return 0, line.Flaw
		}
		r.text = append(append(r.text, line.Text...), '\n')
	}
	count := copy(into, r.text[r.given:])
	r.given += count
	return count, nil
}
