package grouping

import (
	"slices"

	"github.com/zeebo/xxh3"

	"rainband/multilang/component"
)

// Hash is XXH3-64 of a key's canonical text. It decides which task owns a key, so it is fixed for good.
func Hash(canonical []byte) uint64 { return xxh3.Hash(canonical) }

// Key extracts the grouping fields of tuples. It is not safe for concurrent use.
type Key struct {
	positions []int
	width     int
	values    [][]byte
	text      []byte
}

// NewKey returns the key made of some of a stream's fields, or of its first if none is named.
func NewKey(keyFields, fields []string) *Key {
	key := &Key{width: len(fields)}
	for _, field := range keyFields {
		key.positions = append(key.positions, slices.Index(fields, field))
	}
	if len(keyFields) == 0 && len(fields) > 0 {
		key.positions = []int{0}
	}
	return key
}

// Of returns a tuple's key as canonical JSON: the value of a single field, or an array of several.
// It is valid until the next call.
func (k *Key) Of(tuple component.Tuple) []byte {
	if k.width == 1 && len(k.positions) == 1 && component.IsPlainString(tuple[1:len(tuple)-1]) {
		return tuple[1 : len(tuple)-1]
	}
	k.values = tuple.Values(k.values[:0])
	if len(k.positions) == 1 {
		k.text = component.AppendCanonical(k.text[:0], k.values[k.positions[0]])
		return k.text
	}
	k.text = append(k.text[:0], '[')
	for i, position := range k.positions {
		if i > 0 {
			k.text = append(k.text, ',')
		}
		k.text = component.AppendCanonical(k.text, k.values[position])
	}
	k.text = append(k.text, ']')
	return k.text
}
