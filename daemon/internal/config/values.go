// Package config declares every configuration key once, and merges the layers that set them.
package config

import (
	"bytes"
	"encoding/json"
	"maps"
)

// Values is a flat map of dotted keys. Keys that are not declared reach the components untouched.
// Numbers from a file or a flag are json.Number, so that every digit survives.
type Values map[string]any

// Merge returns the layers as one, where a later layer's key replaces an earlier one's.
func Merge(layers ...Values) Values {
	merged := Values{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

// UnmarshalJSON keeps numbers exact.
func (v *Values) UnmarshalJSON(data []byte) error {
	return decodeExactly(data, (*map[string]any)(v))
}

func decodeExactly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// ForTopology returns the values without the daemons' own keys, which components have no business with.
func (v Values) ForTopology() Values {
	kept := Merge(v)
	maps.DeleteFunc(kept, func(name string, _ any) bool {
		declared := registry[name]
		return declared != nil && declared.scope == DaemonScope || isStormCredential(name)
	})
	return kept
}

// IsDeclared reports whether a key is one of Rainband's own, set or not.
func IsDeclared(name string) bool { return registry[name] != nil }

// Defaults returns the default of every declared key that has one.
func Defaults() Values {
	defaults := Values{}
	for name, declared := range registry {
		if declared.fallback != nil {
			defaults[name] = declared.fallback
		}
	}
	return defaults
}
