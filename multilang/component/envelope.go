package component

// CutTuples reads the JSON object at the start of data. It appends the object's "tuple", or each of
// its "tuples", to into, and the rest of the object to envelope, for a general decoder to read.
// A flawed tuple is kept, for [Tuples.Check] to report. size is the length of the object in data,
// or -1 if data does not start with one.
func CutTuples(data, envelope []byte, into *Tuples) (rest []byte, size int) {
	scan := scanner{data: data}
	if !scan.is(0, '{') {
		return envelope, -1
	}
	envelope = append(envelope, '{')
	empty := len(envelope)
	size = scan.object(0, func(key []byte, at int) int {
		scan.flaw, scan.multiline = nil, false
		switch string(key) {
		case `"tuple"`:
			return scan.tupleInto(at, into)
		case `"tuples"`:
			return scan.tuplesInto(at, into)
		}
		end := scan.value(at, 0)
		if end >= 0 {
			if len(envelope) > empty {
				envelope = append(envelope, ',')
			}
			envelope = append(append(append(envelope, key...), ':'), data[at:end]...)
		}
		return end
	})
	return append(envelope, '}'), size
}

func (s *scanner) tupleInto(at int, into *Tuples) int {
	end, width := s.tuple(at)
	if end >= 0 {
		into.add(s, at, end, width)
	}
	return end
}

func (s *scanner) tuplesInto(at int, into *Tuples) int {
	if !s.is(at, '[') {
		return -1
	}
	if at = s.space(at + 1); s.is(at, ']') {
		return at + 1
	}
	for {
		if at = s.tupleInto(s.plainTuplesInto(at, into), into); at < 0 {
			return -1
		}
		if at = s.space(at); s.is(at, ']') {
			return at + 1
		}
		if !s.is(at, ',') {
			return -1
		}
		at = s.space(at + 1)
	}
}

// plainTuplesInto takes a run of the commonest tuples, which hold one string and are each followed by
// a comma and the next tuple, with a single copy. It returns the offset of the first tuple that it left.
func (s *scanner) plainTuplesInto(start int, into *Tuples) int {
	if into.width != 1 || into.flaws != nil {
		return start
	}
	data, at, ends := s.data, start, into.ends
	shift := into.base + uint32(len(into.data)) - uint32(start)
	for at+2 < len(data) && data[at] == '[' && data[at+1] == '"' {
		end := skipPlain(data, at+2)
		if end+4 > len(data) || string(data[end:end+4]) != `"],[` {
			break
		}
		at = end + 3
		ends = append(ends, uint32(at)+shift)
	}
	into.data, into.ends = append(into.data, data[start:at]...), ends
	return at
}

// EachMember calls visit with the quoted key and the value of each member of a JSON object. It reports
// whether data is one whole object. The values are not checked for what a tuple may not hold.
func EachMember(data []byte, visit func(key, value []byte)) bool {
	scan := scanner{data: data}
	return scan.is(0, '{') && len(data) == scan.object(0, func(key []byte, at int) int {
		end := scan.value(at, 0)
		if end >= 0 {
			visit(key, data[at:end])
		}
		return end
	})
}
