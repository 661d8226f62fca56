package bridge

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/sdk"
	"rainband/shell-adapters/columns"
)

// Bash sees every value as text, and so could not tell the key 1 from "1". The state functions of
// rainband.sh therefore act on a key in hand, which the bridge takes from the tuple.

// walk is a state_each in progress.
type walk struct {
	keys []sdk.Value
	// before is the key that was in hand when it began.
	before any
}

// useState performs a verb that starts with state_. The script waits for a line after state_get and state_next.
func (t *turn) useState(verb string, args []string) (err error) {
	var reply []byte
	defer func() {
		if failure := recover(); failure != nil { // the SDK's way to refuse, which must not cut the script's line short
			err = fmt.Errorf("%v", failure)
		}
		if verb == "state_get" || verb == "state_next" {
			t.write(string(reply) + "\n")
		}
	}()
	if t.out == nil {
		return fmt.Errorf("%s cannot use state", t.handler)
	}
	state := sdk.StateOf[sdk.Value](t.out)
	switch verb {
	case "state_key":
		if t.key = args; len(args) == 1 {
			t.key = args[0]
		}
	case "state_each":
		started := walk{before: t.key}
		for key := range state.All() {
			started.keys = append(started.keys, key)
		}
		t.walks = append(t.walks, started)
	case "state_next":
		reply, err = t.nextEntry(state)
	case "state_stop":
		if last := len(t.walks) - 1; last >= 0 {
			t.key, t.walks = t.walks[last].before, t.walks[:last]
		}
	default:
		reply, err = t.useKey(state, verb, args)
	}
	return err
}

func (t *turn) useKey(state sdk.State[sdk.Value], verb string, args []string) ([]byte, error) {
	key, err := t.keyInHand()
	switch {
	case err != nil:
		return nil, err
	case verb == "state_get":
		if value, found := state.Get(key); found {
			return appendWord(nil, value)
		}
	case verb == "state_delete":
		state.Delete(key)
	case len(args) != 1:
		return nil, fmt.Errorf("it takes one value, not %d: the key is the one in hand", len(args))
	case verb == "state_set":
		sdk.StateOf[string](t.out).Set(key, args[0])
	default:
		convert, _ := columns.ConverterFor("", "json")
		value, err := convert(nil, []byte(args[0]))
		if err != nil {
			return nil, err
		}
		state.Set(key, value)
	}
	return nil, nil
}

func (t *turn) keyInHand() (any, error) {
	if t.key != nil {
		return t.key, nil
	}
	var values []sdk.Value
	if t.handler == "process" {
		in := t.inputs[0]
		for _, field := range t.task.Topology.Sources[in.Component()][in.Stream()].Fields {
			values = append(values, in.Get(field))
		}
	}
	switch len(values) {
	case 0:
		return nil, errors.New("no key is in hand: a tuple gives one under the fields grouping; otherwise call state_key")
	case 1:
		return values[0], nil
	}
	return values, nil
}

// nextEntry puts the next key of the latest walk in hand, and returns its words and its value's.
func (t *turn) nextEntry(state sdk.State[sdk.Value]) ([]byte, error) {
	for last := len(t.walks) - 1; last >= 0 && len(t.walks[last].keys) > 0; {
		key := t.walks[last].keys[0]
		t.key, t.walks[last].keys = key, t.walks[last].keys[1:]
		if value, found := state.Get(key); found {
			return appendWords(nil, append(t.partsOf(key), value))
		}
	}
	return nil, nil
}

// partsOf splits a key of several values.
func (s *script) partsOf(key sdk.Value) (parts []sdk.Value) {
	for _, streams := range s.task.Topology.Sources {
		for _, grouping := range streams {
			if len(grouping.Fields) == 1 {
				return []sdk.Value{key}
			}
		}
	}
	if key[0] != '[' {
		return []sdk.Value{key}
	}
	for _, part := range component.Tuple(key).Values(nil) {
		parts = append(parts, part)
	}
	return parts
}

func appendWords(into []byte, values []sdk.Value) (_ []byte, err error) {
	for _, value := range values {
		if into, err = appendWord(append(into, ' '), value); err != nil {
			return nil, err
		}
	}
	return into, nil
}

func (b *bolt) ProcessExpired(key, value sdk.Value, out *sdk.Output) error {
	if !b.handlers["process_expired"] {
		return nil
	}
	code, err := appendWords([]byte("RAINBAND_TUPLE=0; process_expired"), append(b.partsOf(key), value))
	if err != nil {
		return err
	}
	return b.call(&turn{script: b.script, handler: "process_expired", out: out, key: key}, string(code))
}

// ProcessWindow defines window_each for this window, and calls process_window with the key.
func (b *bolt) ProcessWindow(window sdk.Window, out *sdk.Output) (err error) {
	code := fmt.Appendf(nil, "RAINBAND_TUPLE=0 RAINBAND_WINDOW_START=%s RAINBAND_WINDOW_END=%s RAINBAND_WINDOW_SIZE=%d; window_each() { ",
		milliseconds(window.Start), milliseconds(window.End), len(window.Tuples))
	for i, tuple := range window.Tuples {
		if before := window.Tuples[max(i-1, 0)]; i == 0 || before.Task() != tuple.Task() || before.Stream() != tuple.Stream() {
			code = append(code, describeSource(tuple)...)
		}
		code = append(code, `"$@" `...)
		for field := range tuple.Len() {
			if code, err = appendValue(code, tuple, field); err != nil {
				return err
			}
		}
		code = append(code, "; ((!$?)) || return; "...) // `|| return` on the call itself would switch off set -e within it
	}
	current := &turn{script: b.script, handler: "process_window", out: out, inputs: window.Tuples[:min(len(window.Tuples), 1)]}
	if code = append(code, ":; }; process_window"...); !window.Key.IsNull() {
		current.key = window.Key
		if code, err = appendWords(code, b.partsOf(window.Key)); err != nil {
			return err
		}
	}
	return b.call(current, string(code))
}

func milliseconds(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return strconv.FormatInt(moment.UnixMilli(), 10)
}
