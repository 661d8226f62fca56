package kafka

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
)

// decoder turns records into the tuples of a turn.
type decoder struct {
	*remote.Turn
	out    component.SpoutOutput
	base64 bool
	values [][]byte // one for each of Metadata
	// id names the record at from and offset.
	id     []byte
	from   partition
	offset int64
}

func newDecoder(task *component.Task, with component.Options, out component.SpoutOutput) decoder {
	turn := remote.NewTurn(task, with, with.Text("format"), out)
	return decoder{Turn: turn, out: out, base64: with.Text("format") == remote.Base64, values: make([][]byte, len(turn.Metadata))}
}

func (d *decoder) add(r *kgo.Record) {
	if r.Attrs.IsControl() {
		return
	}
	if err := d.decode(r); err != nil {
		d.out.Reject(fmt.Errorf("%s, offset %d: %w", partition{r.Topic, r.Partition}, r.Offset, err), r.Value)
	}
}

func (d *decoder) decode(r *kgo.Record) (err error) {
	for i, name := range d.Metadata {
		if d.values[i], err = d.appendMetadata(d.values[i][:0], name, r); err != nil {
			return fmt.Errorf("its %s: %w", name, err)
		}
	}
	switch d.name(r); {
	case r.Value != nil:
		return d.Add(d.id, r.Value, d.values)
	case slices.Contains(d.Metadata, "key"):
		d.AddNulls(d.id, d.values)
	default: // a tombstone says nothing without its key
		d.out.Count("tombstones", 1)
	}
	return nil
}

// name sets the id, which mostly differs from the last in one digit.
func (d *decoder) name(r *kgo.Record) {
	if p := (partition{r.Topic, r.Partition}); p == d.from && r.Offset == d.offset+1 && r.Offset%10 != 0 {
		d.id[len(d.id)-2]++
	} else {
		d.id = append(append(append(d.id[:0], '"'), r.Topic...), '/') // A topic's name needs no escaping.
		d.id = append(strconv.AppendInt(d.id, int64(r.Partition), 10), '@')
		d.id, d.from = append(strconv.AppendInt(d.id, r.Offset, 10), '"'), p
	}
	d.offset = r.Offset
}

func (d *decoder) appendMetadata(into []byte, name string, r *kgo.Record) ([]byte, error) {
	switch name {
	case "key":
		return d.appendBytes(into, r.Key)
	case "headers":
		return d.appendHeaders(into, r.Headers)
	case "topic":
		return component.AppendString(into, []byte(r.Topic))
	case "partition":
		return strconv.AppendInt(into, int64(r.Partition), 10), nil
	case "offset":
		return strconv.AppendInt(into, r.Offset, 10), nil
	}
	return append(r.Timestamp.UTC().AppendFormat(append(into, '"'), "2006-01-02T15:04:05.000Z"), '"'), nil
}

func (d *decoder) appendBytes(into, data []byte) ([]byte, error) {
	switch {
	case data == nil:
		return append(into, "null"...), nil
	case d.base64:
		return append(base64.StdEncoding.AppendEncode(append(into, '"'), data), '"'), nil
	}
	return component.AppendString(into, data)
}

func (d *decoder) appendHeaders(into []byte, headers []kgo.RecordHeader) (_ []byte, err error) {
	into = append(into, '{')
	for i, header := range headers {
		if i > 0 {
			into = append(into, ',')
		}
		if into, err = component.AppendString(into, []byte(header.Key)); err != nil {
			return into, err
		}
		if into, err = d.appendBytes(append(into, ':'), header.Value); err != nil {
			return into, err
		}
	}
	return append(into, '}'), nil
}
