// Package lines reads and writes the lines that Unix tools and text files are made of.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	bufferSize = 64 << 10
	// excerptSize is how much is kept of a line that is over the limit.
	excerptSize = 4 << 10
	utf8Mark    = "\xef\xbb\xbf"
)

// ErrWideText is returned for input in UTF-16 or UTF-32, most of which would pass for UTF-8 full of NULs.
var ErrWideText = errors.New("the text is UTF-16 or UTF-32, not UTF-8; convert it with iconv, or give the `file` spout `encoding: utf-16`")

// Line is one line, without its ending.
type Line struct {
	Text []byte
	// Number counts from 1.
	Number int64
	// Flaw is set if the line is over the limit. Text is then only its start.
	Flaw error
}

// Reader splits input into lines, holding no more than its limit in memory.
type Reader struct {
	// Exact keeps a byte order mark and the carriage return of a CRLF, which are otherwise dropped.
	Exact bool

	input          *bufio.Reader
	limit          int
	number, offset int64
	unended        bool
	// readyUntil is an offset up to which whole lines are known to be buffered.
	readyUntil int64
}

// NewReader reads lines of up to limit bytes.
func NewReader(input io.Reader, limit int) *Reader {
	return &Reader{input: bufio.NewReaderSize(input, bufferSize), limit: limit}
}

// NewBytesReader is NewReader for text that is in memory, and may be far smaller than the usual buffer.
func NewBytesReader(text []byte, limit int) *Reader {
	return &Reader{input: bufio.NewReaderSize(bytes.NewReader(text), min(len(text)+1, bufferSize)), limit: limit}
}

// Continue says that the input starts after this many lines, which took up offset bytes.
func (r *Reader) Continue(lines, offset int64) { r.number, r.offset, r.readyUntil = lines, offset, 0 }

// Offset returns how many bytes the lines so far took up.
func (r *Reader) Offset() int64 { return r.offset }

// Number returns how many lines there have been.
func (r *Reader) Number() int64 { return r.number }

// Unended reports whether the last line had no newline.
func (r *Reader) Unended() bool { return r.unended }

// Ready reports whether Next can return a line without reading.
func (r *Reader) Ready() bool {
	if r.offset >= r.readyUntil {
		buffered, _ := r.input.Peek(r.input.Buffered())
		if bytes.IndexByte(buffered, '\n') < 0 { // far quicker than LastIndexByte, within a long line
			return false
		}
		r.readyUntil = r.offset + int64(bytes.LastIndexByte(buffered, '\n')) + 1
	}
	return true
}

// Next returns a line that is valid until the next call, or io.EOF. The last line needs no newline.
func (r *Reader) Next() (Line, error) {
	text, err := r.input.ReadSlice('\n')
	size := int64(len(text))
	if err != nil {
		if text, size, err = r.readRest(text, err); err != nil {
			return Line{}, err
		}
	}
	r.number++
	r.offset += size
	if r.number == 1 && !r.Exact {
		if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
			return Line{}, ErrWideText
		}
		if text = bytes.TrimPrefix(text, []byte(utf8Mark)); len(text) == 0 {
			return Line{}, io.EOF
		}
	}
	if text = trimByte(text, '\n'); !r.Exact {
		text = trimByte(text, '\r')
	}
	if len(text) > r.limit {
		flaw := fmt.Errorf("the line takes %d bytes, and rainband.message.max.bytes is %d", size, r.limit)
		return Line{Text: text[:min(len(text), excerptSize)], Number: r.number, Flaw: flaw}, nil
	}
	return Line{Text: text, Number: r.number}, nil
}

// readRest completes a line that overran the buffer or met the end of the input. Once the line is
// surely over the limit, the rest is only measured.
func (r *Reader) readRest(part []byte, err error) (text []byte, size int64, _ error) {
	var parts [][]byte
	for {
		if size <= int64(r.limit+len(utf8Mark+"\r\n")) {
			parts = append(parts, bytes.Clone(part))
		}
		size += int64(len(part))
		if !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
		part, err = r.input.ReadSlice('\n')
	}
	if errors.Is(err, io.EOF) && size > 0 {
		err, r.unended = nil, true
	}
	return bytes.Join(parts, nil), size, err
}

func trimByte(text []byte, last byte) []byte {
	if n := len(text); n > 0 && text[n-1] == last {
		return text[:n-1]
	}
	return text
}
