package cluster

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"rainband/multilang/formats"
)

// A record is a byte with its version, counted from the digit 0, a byte that says how it is packed, and JSON.
const (
	packedPlain = ' '
	packedGzip  = 'z'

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
	version := '0' + byte(formats.ClusterRecord.Version)
	if len(text) <= packAbove {
		return append([]byte{version, packedPlain}, text...), nil
	}
	packed := bytes.NewBuffer([]byte{version, packedGzip})
	writer := gzip.NewWriter(packed)
	_, err = writer.Write(text)
	err = errors.Join(err, writer.Close())
	return packed.Bytes(), err
}

// Decode reads what [Encode] wrote.
func Decode(data []byte, record any) error {
	if len(data) < 2 || data[0] <= '0' {
		return errors.New("the record is damaged, or was written by another program")
	}
	if err := formats.ClusterRecord.Check("the record", uint64(data[0]-'0')); err != nil {
		return err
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
