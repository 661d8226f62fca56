package cluster

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// A record is its format, a byte that says how it is packed, and JSON. Adding a field keeps the
// format; a change that an older daemon would misread raises it.
const (
	recordFormat = '1'
	packedPlain  = ' '
	packedGzip   = 'z'

	packAbove      = 2 << 10
	maxRecordBytes = 64 << 20
)

// Encode gives a record's stored form.
func Encode(record any) ([]byte, error) {
	text, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	if len(text) > maxRecordBytes {
		return nil, fmt.Errorf("a record of %d bytes is %w", len(text), ErrTooLarge)
	}
	if len(text) <= packAbove {
		return append([]byte{recordFormat, packedPlain}, text...), nil
	}
	packed := bytes.NewBuffer([]byte{recordFormat, packedGzip})
	writer := gzip.NewWriter(packed)
	_, err = writer.Write(text)
	err = errors.Join(err, writer.Close())
	return packed.Bytes(), err
}

// Decode reads what [Encode] wrote.
func Decode(data []byte, record any) error {
	if len(data) < 2 || data[0] != recordFormat {
		return errors.New("the record was written by another program, or by a newer Rainband")
	}
	var text io.Reader = bytes.NewReader(data[2:])
	if data[1] == packedGzip {
		unpacked, err := gzip.NewReader(text)
		if err != nil {
			return err
		}
		text = io.LimitReader(unpacked, maxRecordBytes)
	}
	return json.NewDecoder(text).Decode(record)
}
