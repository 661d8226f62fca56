package component

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// Tuple is the text of a valid JSON array, on one line.
type Tuple []byte

// Values appends the text of each of the tuple's values to into.
func (t Tuple) Values(into [][]byte) [][]byte {
	scan := scanner{data: t}
	at := scan.space(1)
	for t[at] != ']' {
		end := scan.value(at, 0)
		into = append(into, t[at:end])
		if at = scan.space(end); t[at] == ',' {
			at = scan.space(at + 1)
		}
	}
	return into
}

// Tuples is a packed list of tuples, which costs two allocations however long it is.
// The zero value is empty and ready for use.
type Tuples struct {
	data []byte   // each tuple, followed by a comma
	ends []uint32 // the offset past each comma, plus base
	base uint32
	// width is the number of values in each tuple that has no flaw.
	width int
	flaws map[int]error
}

// Len returns the number of tuples.
func (t *Tuples) Len() int { return len(t.ends) }

// Width returns the number of values in each tuple of a list that has passed its Check.
func (t *Tuples) Width() int { return t.width }

// SetWidth follows a Check whose good tuples are to be used, since the width is otherwise that of the first tuple, good or not.
func (t *Tuples) SetWidth(width int) { t.width = width }

// Size returns the memory that the tuples take, in bytes.
func (t *Tuples) Size() int { return len(t.data) + 4*len(t.ends) }

// RangeSize returns the length of the text of tuples from up to to.
func (t *Tuples) RangeSize(from, to int) int { return int(t.offset(to) - t.offset(from)) }

func (t *Tuples) offset(i int) uint32 {
	if i == 0 {
		return 0
	}
	return t.ends[i-1] - t.base
}

// At returns tuple i, without copying it.
func (t *Tuples) At(i int) Tuple { return t.data[t.offset(i) : t.ends[i]-t.base-1] }

// Joined returns the tuples with commas between them, without copying them.
func (t *Tuples) Joined() []byte { return t.data[:max(len(t.data)-1, 0)] }

// AppendBare appends what Joined returns, less the brackets of each tuple.
func (t *Tuples) AppendBare(into []byte) []byte {
	const short = 16 // a copy of a fixed size is one instruction, and most values fit in it
	at, start := len(into), 0
	into = slices.Grow(into, len(t.data)+short)[:at+len(t.data)+short]
	for _, end := range t.ends {
		value := t.data[start+1:]
		size := int(end-t.base) - start - len("[],")
		if size <= short && len(value) >= short {
			*(*[short]byte)(into[at:]) = [short]byte(value)
		} else {
			copy(into[at:], value[:size])
		}
		into[at+size] = ','
		at, start = at+size+1, start+size+len("[],")
	}
	return into[:at-min(len(t.ends), 1)]
}

// Slice returns tuples from up to to, sharing their memory.
func (t *Tuples) Slice(from, to int) Tuples {
	start, end := t.offset(from), t.offset(to)
	return Tuples{data: t.data[start:end:end], ends: t.ends[from:to:to], base: t.base + start, width: t.width}
}

// Reset empties the list, keeping its memory.
func (t *Tuples) Reset() { *t = Tuples{data: t.data[:0], ends: t.ends[:0]} }

// Grow makes room for count more tuples of size bytes in all.
func (t *Tuples) Grow(count, size int) {
	t.data = append(make([]byte, 0, len(t.data)+size), t.data...)
	t.ends = append(make([]uint32, 0, len(t.ends)+count), t.ends...)
}

// AppendRange copies tuples from up to to of another list. They must have passed its Check.
func (t *Tuples) AppendRange(other *Tuples, from, to int) {
	start := other.offset(from)
	shift := t.base + uint32(len(t.data)) - other.base - start
	t.data = append(t.data, other.data[start:other.offset(to)]...)
	count := len(t.ends)
	t.ends = slices.Grow(t.ends, to-from)[:count+to-from]
	added := t.ends[count:]
	for i, end := range other.ends[from:to] {
		added[i] = end + shift
	}
	t.width = other.width
}

// Append adds the text of a JSON array. If it is not one, the error says why and nothing is added.
func (t *Tuples) Append(text []byte) error {
	scan := scanner{data: text}
	start := scan.space(0)
	end, width := scan.tuple(start)
	switch {
	case scan.flaw != nil:
		return scan.flaw
	case end < 0 || scan.space(end) != len(text):
		return errors.New("a tuple must be one JSON array")
	}
	t.add(&scan, start, end, width)
	return nil
}

// AppendText adds a tuple of strings. If one is not UTF-8, the error says so and nothing is added.
func (t *Tuples) AppendText(values ...[]byte) error {
	data := t.data // the list is unchanged until every value is in
	data = append(data, '[')
	for i, value := range values {
		if i > 0 {
			data = append(data, ',')
		}
		var err error
		if data, err = AppendString(data, value); err != nil {
			return err
		}
	}
	data = append(data, ']')
	t.data = data
	t.seal(len(values), nil)
	return nil
}

// AppendValues adds a tuple of values that are each known to be valid JSON, on one line.
func (t *Tuples) AppendValues(values ...[]byte) {
	t.data = append(t.data, '[')
	for i, value := range values {
		if i > 0 {
			t.data = append(t.data, ',')
		}
		t.data = append(t.data, value...)
	}
	t.data = append(t.data, ']')
	t.seal(len(values), nil)
}

// add takes the tuple that scan has just passed over, with any flaw that it found.
func (t *Tuples) add(scan *scanner, start, end, width int) {
	text := scan.data[start:end]
	if scan.multiline { // only ever white space, since a JSON string cannot hold a raw newline
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\n"), nil), []byte("\r"), nil)
	}
	t.data = append(t.data, text...)
	t.seal(width, scan.flaw)
	scan.flaw, scan.multiline = nil, false
}

func (t *Tuples) seal(width int, flaw error) {
	if len(t.ends) == len(t.flaws) && flaw == nil {
		t.width = width
	}
	if flaw == nil && width != t.width {
		flaw = widthError(width)
	}
	if flaw != nil {
		if t.flaws == nil {
			t.flaws = map[int]error{}
		}
		t.flaws[len(t.ends)] = flaw
	}
	t.data = append(t.data, ',')
	t.ends = append(t.ends, t.base+uint32(len(t.data)))
}

// widthError marks a tuple whose number of values differs from that of the first in its list.
type widthError int

func (w widthError) Error() string { return fmt.Sprintf("it has %d values", int(w)) }

// Check returns, by position, what is wrong with each tuple that is flawed or does not fit the fields.
func (t *Tuples) Check(fields []string) map[int]error {
	if t.flaws == nil && t.width == len(fields) {
		return nil
	}
	problems := map[int]error{}
	for i := range t.ends {
		width, flaw := t.width, t.flaws[i]
		if own, ok := errors.AsType[widthError](flaw); ok {
			width, flaw = int(own), nil
		}
		if flaw == nil && width != len(fields) {
			flaw = fmt.Errorf("wrong number of values: %d, for the fields %v", width, fields)
		}
		if flaw != nil {
			problems[i] = flaw
		}
	}
	return problems
}
