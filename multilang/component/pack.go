package component

import "encoding/binary"

const packedHeader = 8

// Pack appends tuples that have passed their Check, in a form that Unpack reads without parsing JSON.
func (t *Tuples) Pack(into []byte) []byte {
	into = binary.LittleEndian.AppendUint32(into, uint32(len(t.ends)))
	into = binary.LittleEndian.AppendUint32(into, uint32(t.width))
	for _, end := range t.ends {
		into = binary.LittleEndian.AppendUint32(into, end-t.base)
	}
	return append(into, t.data...)
}

// Unpack replaces the list with what Pack wrote, sharing its memory. It checks the layout, and
// trusts the text inside each tuple.
func (t *Tuples) Unpack(packed []byte) (ok bool) {
	if len(packed) < packedHeader {
		return false
	}
	count, width := int(binary.LittleEndian.Uint32(packed)), int(binary.LittleEndian.Uint32(packed[4:]))
	if packed = packed[packedHeader:]; count > len(packed)/4 {
		return false
	}
	*t = Tuples{data: packed[4*count:], ends: make([]uint32, count), width: width}
	start := 0
	for i := range t.ends {
		t.ends[i] = binary.LittleEndian.Uint32(packed[4*i:])
		end := int(t.ends[i])
		if end < start+len("[],") || end > len(t.data) || t.data[start] != '[' || t.data[end-2] != ']' || t.data[end-1] != ',' {
			return false
		}
		start = end
	}
	return start == len(t.data)
}
