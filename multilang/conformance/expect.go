package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"rainband/multilang/sdk/transcript"
)

var outcomes = []transcript.Kind{transcript.Ack, transcript.Fail, transcript.Reject}

// expect waits for the event that a step is about, and checks that it is as the step says.
func (p *player) expect(kind transcript.Kind, keys map[string]json.RawMessage) error {
	keys = maps.Clone(keys)
	keys["event"] = json.RawMessage(strconv.Quote(string(kind)))
	// subject is the keys that pick the event out. The rest must then agree.
	subject, kinds := []string{"input", "call", "name", "key"}, []transcript.Kind{kind}
	switch {
	case kind == transcript.Emit:
		keys = withDefaults(keys, map[string]string{"stream": `"default"`, "task": "0", "anchors": "null", "id": "null"})
	case kind == transcript.Done:
		keys = withDefaults(keys, map[string]string{"text": `""`})
	case kind == transcript.Log || kind == transcript.Error:
		subject = []string{"text"}
	case slices.Contains(outcomes, kind):
		kinds = outcomes
	}
	picking := maps.Clone(keys)
	maps.DeleteFunc(picking, func(key string, _ json.RawMessage) bool { return !slices.Contains(subject, key) })
	event, err := p.await(func(event transcript.Event) bool {
		return slices.Contains(kinds, event.Kind) && mismatch(event, picking) == nil
	})
	if err != nil {
		return err
	}
	if name := keys["id"]; event.ID != nil && string(name) != "null" {
		p.ids[string(name)], event.ID = event.ID, name
	}
	if open, _ := p.ledger.Open(); kind == transcript.Done && open == 0 {
		err = p.leftOver()
		p.events = slices.DeleteFunc(p.events, func(event transcript.Event) bool { return event.Key != nil }) // more keys may be reported
	}
	return cmp.Or(mismatch(event, keys), err)
}

// sentIDs translates a list of ids, as a scenario names them, to what the spout wrote for each.
func (p *player) sentIDs(names json.RawMessage) (ids []json.RawMessage, err error) {
	err = json.Unmarshal(names, &ids)
	for i, name := range ids {
		ids[i] = p.ids[string(name)]
	}
	return ids, err
}

func withDefaults(keys map[string]json.RawMessage, defaults map[string]string) map[string]json.RawMessage {
	for key, value := range defaults {
		if keys[key] == nil {
			keys[key] = json.RawMessage(value)
		}
	}
	return keys
}

// await removes and returns the first event that matches, reading from the child until there is one.
func (p *player) await(matches func(transcript.Event) bool) (transcript.Event, error) {
	for at := 0; ; at++ {
		for at == len(p.events) {
			if err := p.wire.Receive(); err != nil {
				return transcript.Event{}, err
			}
		}
		event := p.events[at]
		if event.Kind == transcript.Misuse {
			return event, fmt.Errorf("a worker would warn: %s", event.Text)
		}
		if matches(event) {
			copy(p.events[1:at+1], p.events[:at]) // most matches are near the front
			p.events = p.events[1:]
			return event, nil
		}
	}
}

// leftOver reports an event that should not have happened.
func (p *player) leftOver() error {
	for _, event := range p.events {
		if event.Kind == transcript.Emit || event.Kind == transcript.Misuse || slices.Contains(outcomes, event.Kind) {
			text, err := json.Marshal(event)
			if err != nil {
				return err
			}
			return fmt.Errorf("no step expects %.300s", text)
		}
	}
	return nil
}

// mismatch compares the JSON form of a struct with the wanted keys. A key that it omits has its zero value.
func mismatch(value any, wanted map[string]json.RawMessage) error {
	if len(wanted) == 0 {
		return nil
	}
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	got, _ := canonical(text).(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if !agrees(key, got[key], canonical(wanted[key])) {
			return fmt.Errorf("%s differs in %.300s", key, text)
		}
	}
	return nil
}

func agrees(key string, got, want any) bool {
	if got == nil {
		return want == nil || want == false || want == "" || want == integer("0")
	}
	if part, _ := want.(string); key == "text" && part != "" {
		return strings.Contains(fmt.Sprint(got), part)
	}
	return reflect.DeepEqual(got, want)
}

// integer is the digits of a JSON number that has no fraction or exponent.
type integer string

// canonical decodes valid JSON so that values are deeply equal if they differ only in spelling.
// Integers stay exact, and apart from floats: 1.0 equals 1.00, but not 1.
func canonical(text []byte) any {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return canonicalNumbers(value)
}

func canonicalNumbers(value any) any {
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = canonicalNumbers(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = canonicalNumbers(value[key])
		}
	case json.Number:
		if !strings.ContainsAny(string(value), ".eE") {
			return integer(value)
		}
		float, _ := value.Float64()
		return float
	}
	return value
}
