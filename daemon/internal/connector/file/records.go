package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

var errBareReturns = errors.New(`its lines end with CR alone; convert it with: tr '\r' '\n'`)

// encodingOf returns nil for UTF-8, which needs no decoding.
func encodingOf(with component.Options) (encoding.Encoding, error) {
	name := with.Text("encoding")
	if connector.FromEnvironment(name) {
		name = "utf-8"
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("the encoding %q is unknown; use a name such as utf-16, gbk, shift_jis or windows-1252", name)
	}
	if found == unicode.UTF8 {
		found = nil
	}
	return found, nil
}

func isWide(with component.Options) bool {
	from, _ := encodingOf(with)
	name, _ := htmlindex.Name(from)
	return name == "utf-16le" || name == "utf-16be"
}

func decodeText(with component.Options, content io.Reader) io.Reader {
	if from, _ := encodingOf(with); from != nil {
		return transform.NewReader(content, unicode.BOMOverride(from.NewDecoder()))
	}
	return content
}

// records splits text into records, and turns them into tuples.
type records struct {
	lines   *lines.Reader
	decoder connector.Decoder
	table   *table // nil unless the format is csv
	// undecodable is the fault of a record in which decoding has replaced some bytes.
	undecodable error
}

// newRecords reads text that starts at a cursor, in which it keeps any header.
func newRecords(task *component.Task, with component.Options, text io.Reader, at *cursor) *records {
	r := &records{lines: lines.NewReader(text, task.MaxMessageBytes), decoder: connector.NewDecoder(task, with)}
	r.lines.Continue(at.Line, at.Offset)
	if with.Text("format") == csvFormat {
		r.table = newTable(task, with, r.lines, &at.Header)
	}
	if from, _ := encodingOf(with); from != nil {
		r.undecodable = errors.New("text is not valid " + with.Text("encoding"))
	}
	return r
}

// Next returns a record, numbered by its first line.
func (r *records) Next() (record lines.Line, err error) {
	if r.table != nil {
		record, err = r.table.next()
	} else {
		record, err = r.lines.Next()
	}
	if r.lines.Number() == 1 && r.lines.Unended() && bytes.IndexByte(record.Text, '\r') >= 0 {
		return record, errBareReturns
	}
	return record, err
}

// Ready reports whether a line is waiting.
func (r *records) Ready() bool { return r.lines.Ready() }

// decode adds the tuple, if any, of the record that Next has just returned.
func (r *records) decode(into *component.Tuples, record []byte) error {
	switch {
	case r.undecodable != nil && bytes.Contains(record, []byte("\uFFFD")):
		return r.undecodable
	case r.table == nil:
		return r.decoder.Decode(into, record)
	case len(r.table.values) == 0:
		return nil
	}
	return r.decoder.DecodeColumns(into, r.table.values)
}
