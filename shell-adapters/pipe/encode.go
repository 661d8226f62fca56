package pipe

import (
	"bytes"
	"fmt"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

// encodeBatch appends a line for each tuple that the format can carry, and returns their ids. Each of
// the others fails alone.
func encodeBatch(format string, task *component.Task, batch component.Batch, out component.BoltOutput) (text []byte, ids []component.TupleID) {
	text = make([]byte, 0, batch.Tuples.Size())
	if format == JSONL {
		return lines.AppendBatch(text, task, batch), batch.IDs()
	}
	fields := task.Sources[batch.Component][batch.Stream]
	ids = make([]component.TupleID, 0, batch.Tuples.Len())
	var values [][]byte
	for i := range batch.Tuples.Len() {
		id := batch.First + component.TupleID(i)
		values = lines.Values(values[:0], batch.Tuples.At(i), len(fields))
		longer, err := appendColumns(text, format, fields, values)
		if err != nil {
			out.Fail(err, id)
			continue
		}
		text, ids = longer, append(ids, id)
	}
	return text, ids
}

// appendColumns writes strings as they are and other values as JSON. Nothing is escaped, since the
// command would take an escape for data.
func appendColumns(into []byte, format string, fields []string, values [][]byte) ([]byte, error) {
	for i, value := range values {
		if i > 0 {
			into = append(into, '\t')
		}
		text, isString := component.Unquote(value)
		if !isString {
			text = bytes.ReplaceAll(value, []byte("\t"), []byte(" ")) // only ever white space
		} else if len(text) != len(value)-2 { // JSON escapes all that a line cannot hold
			if what := uncarried(format, text, value); what != "" {
				return nil, fmt.Errorf("%s holds %s, which the %s format cannot carry: use `format: jsonl`", fields[i], what, format)
			}
		}
		into = append(into, text...)
	}
	return append(into, '\n'), nil
}

func uncarried(format string, text, quoted []byte) string {
	switch {
	case bytes.IndexByte(text, '\n') >= 0:
		return "a newline"
	case bytes.IndexByte(text, 0) >= 0:
		return "a NUL"
	case format == TSV && bytes.IndexByte(text, '\t') >= 0:
		return "a tab"
	case lines.Mangled(text, quoted):
		return "half of a surrogate pair"
	}
	return ""
}
