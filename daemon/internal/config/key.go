// Package config declares every configuration key once, and merges the layers that set them.
package config

import (
	"maps"
	"time"
)

// Values is a flat map of dotted keys. Keys that are not declared reach the components untouched.
type Values map[string]any

// Merge returns the layers as one, where a later layer's key replaces an earlier one's.
func Merge(layers ...Values) Values {
	merged := Values{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

// Scope says where a key takes effect.
type Scope string

// The scopes.
const (
	DaemonScope    Scope = "daemon"
	TopologyScope  Scope = "topology"
	ComponentScope Scope = "component" // may also be set for one component
)

// Key is a declared key whose value has the Go type T. A duration is written as a number in the unit
// that ends the key's name: .secs, .ms or .millis.
type Key[T any] struct {
	Name    string
	Default T
	Scope   Scope
	Help    string
}

func declare[T any](name string, fallback T, scope Scope, help string) Key[T] {
	return Key[T]{Name: name, Default: fallback, Scope: scope, Help: help}
}

// Get returns the key's value, or its default if it is absent or null.
func (k Key[T]) Get(values Values) T {
	if value, ok := values[k.Name].(T); ok {
		return value
	}
	if seconds, ok := values[k.Name].(float64); ok {
		if value, ok := any(time.Duration(seconds * float64(time.Second))).(T); ok {
			return value
		}
	}
	return k.Default
}
