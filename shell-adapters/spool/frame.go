package spool

import (
	"encoding/binary"
	"hash/crc32"

	"rainband/multilang/component"
)

// The kinds of frame. Each but the first counts as one record.
const (
	tuplesFrame = 't'
	// A reject is spooled because its dead letter may be rolled back.
	rejectFrame = 'r'
	// An end says that the source named by its note has run to its end.
	endFrame = 'e'
)

// headerSize covers the length and the checksum of a frame's body.
const headerSize = 8

// frameOverhead is about how much a frame adds to the size of its tuples.
const frameOverhead = 32

type frame struct {
	kind   byte
	first  int64 // the number of its first record, which is not stored
	tuples component.Tuples
	note   string
	raw    []byte
}

func (f *frame) end() int64 {
	if f.kind == tuplesFrame {
		return f.first + int64(f.tuples.Len())
	}
	return f.first + 1
}

func (f *frame) skip(count int) {
	f.first, f.tuples = f.first+int64(count), f.tuples.Slice(count, f.tuples.Len())
}

func (f *frame) encode(into []byte) []byte {
	start := len(into)
	into = append(append(into, make([]byte, headerSize)...), f.kind)
	if f.kind == tuplesFrame {
		into = f.tuples.Pack(into)
	} else {
		into = append(append(binary.AppendUvarint(into, uint64(len(f.note))), f.note...), f.raw...)
	}
	body := into[start+headerSize:]
	binary.LittleEndian.PutUint32(into[start:], uint32(len(body)))
	binary.LittleEndian.PutUint32(into[start+4:], crc32.ChecksumIEEE(body))
	return into
}

// decodeFrames stops at the first frame that is not whole.
func decodeFrames(data []byte, first int64) (frames []frame) {
	for len(data) > headerSize {
		size, sum := int(binary.LittleEndian.Uint32(data)), binary.LittleEndian.Uint32(data[4:])
		if data = data[headerSize:]; size == 0 || size > len(data) || crc32.ChecksumIEEE(data[:size]) != sum {
			break
		}
		next := frame{kind: data[0], first: first}
		if !next.decode(data[1:size]) {
			break
		}
		frames, first, data = append(frames, next), next.end(), data[size:]
	}
	return frames
}

func (f *frame) decode(body []byte) (ok bool) {
	if f.kind == tuplesFrame {
		return f.tuples.Unpack(body)
	}
	length, used := binary.Uvarint(body)
	if (f.kind != rejectFrame && f.kind != endFrame) || used <= 0 || length > uint64(len(body)-used) {
		return false
	}
	f.note, f.raw = string(body[used:][:length]), body[used:][length:]
	return true
}
