// Package yamlfile reads YAML that people wrote. Every value keeps its file and line, spellings that
// YAML versions disagree on are refused, and all mistakes are collected in one [Report].
package yamlfile

import (
	"fmt"
	"slices"
)

// Place is where something was written. Line is 0 for a source without lines, such as a flag.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Kind is the shape of a node.
type Kind int

// The kinds.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is one value, with aliases and merge keys expanded. A nil *Node is an absent value.
type Node struct {
	Place
	Kind Kind
	// Text is a scalar as it was written, without its quotes.
	Text string
	// Plain says that a scalar had no quotes, so that its spelling decides its type.
	Plain bool
	// Comment is the comment that ended a plain scalar.
	Comment string
	Items   []*Node
	Pairs   []Pair

	dialect Dialect
	// cut says that Comment seems to be a part of the value.
	cut bool
}

// Pair is one entry of a map. Its Place is the key's.
type Pair struct {
	Place
	Key   string
	Value *Node
}

// NewText returns a quoted scalar.
func NewText(at Place, text string) *Node { return &Node{Place: at, Kind: Scalar, Text: text} }

// NewList returns a list of the items.
func NewList(at Place, items ...*Node) *Node { return &Node{Place: at, Kind: List, Items: items} }

// NewMap returns an empty map.
func NewMap(at Place) *Node { return &Node{Place: at, Kind: Map} }

// Absent reports whether the value is missing or null.
func (n *Node) Absent() bool { return n == nil || n.Kind == Null }

// Is reports whether the node exists and has this kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Get returns the value of a map's key, or nil.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for _, pair := range n.Pairs {
			if pair.Key == key {
				return pair.Value
			}
		}
	}
	return nil
}

// Put adds a key to a map, unless the value is nil.
func (n *Node) Put(key string, value *Node) {
	if value != nil {
		n.Pairs = append(n.Pairs, Pair{Place: value.Place, Key: key, Value: value})
	}
}

// Set is Put for a key that the map may have already.
func (n *Node) Set(key string, value *Node) {
	if at := slices.IndexFunc(n.Pairs, func(pair Pair) bool { return pair.Key == key }); at >= 0 {
		n.Pairs[at] = Pair{Place: value.Place, Key: key, Value: value}
	} else {
		n.Put(key, value)
	}
}

// MapScalars returns a copy in which change has replaced every scalar that is a value.
func (n *Node) MapScalars(change func(*Node) *Node) *Node {
	if n.Absent() {
		return n
	}
	if n.Kind == Scalar {
		return change(n)
	}
	changed := *n
	changed.Items, changed.Pairs = slices.Clone(n.Items), slices.Clone(n.Pairs)
	for i, item := range n.Items {
		changed.Items[i] = item.MapScalars(change)
	}
	for i, pair := range n.Pairs {
		changed.Pairs[i].Value = pair.Value.MapScalars(change)
	}
	return &changed
}

// Describe names a value for a message.
func (n *Node) Describe() string {
	switch {
	case n.Absent():
		return "nothing"
	case n.Kind == List:
		return "a list"
	case n.Kind == Map:
		return "a map"
	}
	return fmt.Sprintf("%.60q", n.Text)
}
