package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// Scope says where a key takes effect.
type Scope string

// The scopes.
const (
	DaemonScope    Scope = "daemon"
	TopologyScope  Scope = "topology"
	ComponentScope Scope = "component" // may also be set for one component
)

// Key is a declared key whose value has the Go type T: a bool, a string, a number, a duration, or a
// list or map of those. A duration is written as a number in the unit that ends the key's name (.secs,
// .sec, .ms or .millis; milliseconds if none does), or with a unit of its own, such as 500ms.
// No number may be negative.
type Key[T any] struct {
	Name    string
	Default T
}

// declaration is what validation and the reference know of a key.
type declaration struct {
	name, help string
	scope      Scope
	goType     reflect.Type
	// fallback is the default as it is written in a file, or nil if the key is unset by default.
	fallback any
	// rules refuse values that have the right type.
	rules []func(reflect.Value) error
}

// registry is filled while the package initialises, and only read afterwards.
var registry = map[string]*declaration{}

var declaredNames = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(registry)) })

func declare[T any](name string, fallback T, scope Scope, help string) Key[T] {
	if registry[name] != nil {
		panic("config: " + name + " is declared twice")
	}
	declared := &declaration{name: name, help: help, scope: scope, goType: reflect.TypeFor[T]()}
	if value := reflect.ValueOf(fallback); !value.IsZero() || value.Kind() == reflect.Bool {
		declared.fallback = declared.spell(value)
	}
	registry[name] = declared
	return Key[T]{Name: name, Default: fallback}
}

func (k Key[T]) require(rule func(reflect.Value) error) Key[T] {
	registry[k.Name].rules = append(registry[k.Name].rules, rule)
	return k
}

// positive refuses zero.
func (k Key[T]) positive() Key[T] {
	return k.require(func(value reflect.Value) error {
		if value.IsZero() {
			return errors.New("must be more than 0")
		}
		return nil
	})
}

// atMost bounds a whole number.
func (k Key[T]) atMost(most int64) Key[T] {
	return k.require(func(value reflect.Value) error {
		if value.Int() > most {
			return fmt.Errorf("must be at most %d", most)
		}
		return nil
	})
}

// Get returns the key's value, or its default if it is absent or null. Values from files and flags
// were checked as they were read; call [Check] on any others, since Get passes over a wrong type too.
func (k Key[T]) Get(values Values) T {
	if !k.IsSet(values) {
		return k.Default
	}
	value, err := registry[k.Name].convert(values[k.Name])
	if err != nil {
		return k.Default
	}
	typed, _ := reflect.TypeAssert[T](value)
	return typed
}

// IsSet reports whether the key has a value other than null.
func (k Key[T]) IsSet(values Values) bool { return values[k.Name] != nil }

// Set stores a value in the form that survives JSON.
func (k Key[T]) Set(values Values, value T) {
	values[k.Name] = registry[k.Name].spell(reflect.ValueOf(value))
}

// Check reports every declared key whose value is not allowed.
func Check(values Values) error {
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if declared := registry[name]; declared != nil {
			_, err := declared.check(values[name])
			faults = append(faults, err)
		}
	}
	return errors.Join(faults...)
}

// check returns an allowed value in its usual spelling.
func (d *declaration) check(raw any) (any, error) {
	if raw == nil {
		return raw, nil
	}
	value, err := d.convert(raw)
	for _, rule := range d.rules {
		if err == nil {
			err = rule(value)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", d.name, err)
	}
	return d.spell(value), nil
}

// unit is what a bare number counts, for a duration.
func (d *declaration) unit() (time.Duration, string) {
	if strings.HasSuffix(d.name, ".secs") || strings.HasSuffix(d.name, ".sec") {
		return time.Second, "seconds"
	}
	return time.Millisecond, "milliseconds"
}
