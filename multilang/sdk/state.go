package sdk

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"sync"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

// State is a bolt's keyed state, seen as values of type V. A key is the bolt's grouping value, or a
// slice of them, as anything that Emit takes. Values are held as JSON: each read decodes a copy, and a
// change is saved by Set or Update alone.
//
// Its methods panic on a key or value that cannot be encoded or decoded, which fails the handler.
// It belongs to the handler that asked for it.
type State[V any] struct{ out *Output }

// StateOf returns the state of a bolt that has `state` in the topology.
func StateOf[V any](out *Output) State[V] { return State[V]{out} }

// Expirer is a bolt that hears of each key that outlives its state's ttl. The key is already gone.
type Expirer interface {
	ProcessExpired(key, value Value, out *Output) error
}

func (s State[V]) copy() *stateCopy {
	switch {
	case s.out.state == nil:
		panic(errors.New("this component has no state: give a bolt `state: true` in the topology"))
	case s.out.call == 0 || !s.out.state.calling:
		panic(errors.New("state can be used only while a tuple, tick or Finish is handled"))
	}
	return s.out.state
}

// Get returns a key's value, or else the zero value and false.
func (s State[V]) Get(key any) (value V, found bool) {
	state := s.copy()
	e := state.find(key)
	if e.value == nil {
		return value, false
	}
	return decodeEntry[V](e), true
}

// Set gives a key a value.
func (s State[V]) Set(key any, value V) {
	state := s.copy()
	state.set(state.find(key), value)
}

// Update lets change alter a key's value in place, starting from the zero value if it has none.
// It saves and returns the result.
func (s State[V]) Update(key any, change func(value *V)) (value V) {
	state := s.copy()
	e := state.find(key)
	if e.value != nil {
		value = decodeEntry[V](e)
	}
	change(&value)
	state.set(e, value)
	return value
}

// Delete removes a key, if it is there.
func (s State[V]) Delete(key any) {
	state := s.copy()
	state.change(state.find(key)).value = nil
}

// All yields every key and value, in no order. Keys may be set and deleted meanwhile, as in a map.
func (s State[V]) All() iter.Seq2[Value, V] {
	return func(yield func(Value, V) bool) {
		for _, e := range s.copy().entries {
			if e.value != nil && !yield(Value(e.key), decodeEntry[V](e)) {
				return
			}
		}
	}
}

func decodeEntry[V any](e *entry) (value V) {
	switch target := any(&value).(type) {
	case *int:
		*target = int(e.value.Int())
	case *Value:
		*target = bytes.Clone(e.value)
	default:
		decoded := new(V) // apart from value, which can then stay on the stack
		if err := e.value.Decode(decoded); err != nil {
			panic(fmt.Errorf("cannot read state[%.200s]: %w", e.key, err))
		}
		return *decoded
	}
	return value
}

// checkedTypes holds each type that hiddenField has passed, or is looking at.
var checkedTypes sync.Map

// hiddenField finds an unexported field, which JSON would drop without a word.
func hiddenField(of reflect.Type) (err error) {
	if _, checked := checkedTypes.LoadOrStore(of, true); checked || of == nil || encodesItself(of) {
		return nil
	}
	switch of.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		err = hiddenField(of.Elem())
	case reflect.Struct:
		for field := range of.Fields() {
			switch {
			case err != nil || field.Tag.Get("json") == "-":
			case field.IsExported() || field.Anonymous:
				err = hiddenField(field.Type)
			default:
				err = fmt.Errorf("JSON would drop the field %s of %v: export it, or tag it `json:\"-\"`", field.Name, of)
			}
		}
	default:
	}
	if err != nil {
		checkedTypes.Delete(of)
	}
	return err
}

func encodesItself(of reflect.Type) bool {
	pointer := reflect.PointerTo(of)
	return pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// stateCopy is this child's copy of its task's state, by canonical key.
type stateCopy struct {
	entries  map[string]*entry
	changed  []*entry
	calling  bool
	maxBytes int
	scratch  []byte
}

// entry has a nil value from its deletion to the end of the call.
type entry struct {
	key     string
	value   Value
	changed bool
}

// name returns the canonical text of a key. It is valid until the next call.
func (s *stateCopy) name(key any) []byte {
	var err error
	if s.scratch, err = appendValue(s.scratch[:0], key); err != nil {
		panic(fmt.Errorf("cannot use %v as a state key: %w", key, err))
	}
	return component.Canonical(bytes.TrimSpace(s.scratch))
}

// find returns a key's entry. A new one has no value, and counts as changed, so that the worker can
// refuse a key of another task.
func (s *stateCopy) find(key any) *entry {
	name := s.name(key)
	e := s.entries[string(name)]
	if e == nil {
		e = s.change(&entry{key: string(name)})
		s.entries[e.key] = e
	}
	return e
}

func (s *stateCopy) change(e *entry) *entry {
	if !e.changed {
		e.changed, s.changed = true, append(s.changed, e)
	}
	return e
}

func (s *stateCopy) set(e *entry, value any) {
	text, err := appendValue(s.scratch[:0], value)
	if err == nil && (text[0] == '{' || text[0] == '[') {
		err = hiddenField(reflect.TypeOf(value))
	}
	if err == nil && len(e.key)+len(text) > s.maxBytes {
		err = fmt.Errorf("%d bytes is more than rainband.message.max.bytes allows", len(text))
	}
	if err != nil {
		panic(fmt.Errorf("cannot save state[%.200s]: %w", e.key, err))
	}
	if cap(e.value) > 2*len(text)+16 { // a value that has shrunk gives its memory back
		e.value = nil
	}
	s.change(e)
	s.scratch, e.value = text, append(e.value[:0], text...)
}

// apply takes the tuples of a `state` or `forget` message.
func (s *stateCopy) apply(tuples *component.Tuples) {
	var values [][]byte
	for i := range tuples.Len() {
		if values = tuples.At(i).Values(values[:0]); len(values) == 0 {
			continue
		}
		if key := string(component.Canonical(values[0])); len(values) > 1 {
			s.entries[key] = &entry{key: key, value: bytes.Clone(values[1])}
		} else {
			delete(s.entries, key)
		}
	}
}

// close ends a call, and appends the messages that report its changes.
func (s *stateCopy) close(into []byte) []byte {
	var kept, gone []byte
	for _, e := range s.changed {
		if len(kept)+len(gone)+len(e.key)+len(e.value) > s.maxBytes {
			into, kept, gone = appendState(appendState(into, "state", kept), "forget", gone), kept[:0], gone[:0]
		}
		if e.changed = false; e.value == nil {
			gone = append(append(append(gone, '['), e.key...), "],"...)
			delete(s.entries, e.key)
		} else {
			kept = append(append(append(append(append(kept, '['), e.key...), ','), e.value...), "],"...)
		}
	}
	s.calling, s.changed = false, s.changed[:0]
	return appendState(appendState(into, "state", kept), "forget", gone)
}

func appendState(into []byte, command string, rows []byte) []byte {
	if len(rows) == 0 {
		return into
	}
	return append(appendList(append(into, `{"command":"`+command+`","tuples":`...), rows), "}"+protocol.Terminator...)
}
