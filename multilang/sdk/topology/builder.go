// Package topology builds a topology in code. Give the program to `rainband run` or `rainband submit` as the PATH.
//
// The builder prints what a topology file would say, and rainband checks it as it checks a file.
package topology

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// spec is one map of a topology file.
type spec map[string]any

// child returns the map under a key, which it adds if need be.
func (s spec) child(key string) spec {
	child, exists := s[key].(spec)
	if !exists {
		child = spec{}
		s[key] = child
	}
	return child
}

// Builder collects spouts and bolts. Its methods, and theirs, can be chained.
type Builder struct {
	spec spec
	err  error
}

// New starts a topology.
func New(name string) *Builder { return &Builder{spec: spec{"name": name}} }

// Workers sets how many worker processes a cluster gives the topology.
func (b *Builder) Workers(workers int) *Builder { return b.Config("topology.workers", workers) }

// Config sets a configuration key for the whole topology.
func (b *Builder) Config(key string, value any) *Builder {
	b.spec.child("config")[key] = value
	return b
}

// Guarantee sets the guarantee: "at-least-once", "exactly-once" or "at-most-once".
func (b *Builder) Guarantee(guarantee string) *Builder {
	b.spec["guarantee"] = guarantee
	return b
}

// SetSpout adds a spout. Its options include one of [Run], [Pipe] and [Use].
func (b *Builder) SetSpout(id string, options ...Option) { b.add("spouts", id, options) }

// SetBolt adds a bolt. Its options include one of [Run], [Pipe] and [Use]. Give it inputs with the result's methods.
func (b *Builder) SetBolt(id string, options ...Option) Bolt {
	return Bolt{b.add("bolts", id, options)}
}

func (b *Builder) add(group, id string, options []Option) spec {
	if b.spec.child("spouts")[id] != nil || b.spec.child("bolts")[id] != nil {
		b.err = errors.Join(b.err, fmt.Errorf("the topology already has a component %q", id))
	}
	component := b.spec.child(group).child(id)
	for _, option := range options {
		option(component)
	}
	return component
}

// Write writes the topology, which is valid as a topology file too. It fails if an id was used twice.
func (b *Builder) Write(out io.Writer) error {
	if b.err != nil {
		return b.err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(b.spec)
}

// Print writes the topology to stdout, where rainband reads it.
func (b *Builder) Print() error { return b.Write(os.Stdout) }
