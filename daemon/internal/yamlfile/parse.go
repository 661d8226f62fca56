package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on one file.
const (
	MaxBytes         = 1 << 20
	maxDepth         = 64
	maxExpandedNodes = 200_000
	maxExpandedBytes = 4 * MaxBytes
)

const tooDeep = "values are nested more than %d deep, or an alias refers to itself"

// Dialect says how to treat spellings whose meaning is in doubt.
type Dialect int

// The dialects.
const (
	// Strict refuses an unquoted `no` where any type is allowed, and a `#` that seems to cut a value short.
	Strict Dialect = iota
	// Storm reads those as Storm does, for files that were written for it.
	Storm
)

// ReadFile returns a file's bytes, unless there are more than MaxBytes.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return ReadAll(file, path)
}

// ReadAll is ReadFile for a stream, which messages call name.
func ReadAll(stream io.Reader, name string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(stream, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB; keep large values in files of their own", name, MaxBytes>>20)
	}
	return data, err
}

// Parse reads the one document in data. It returns nil, having reported why, if there is no tree to check further.
func (r *Report) Parse(file string, data []byte, dialect Dialect) *Node {
	lines := strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n")
	root := &Node{Place: Place{file, 1}}
	for decoder := yaml.NewDecoder(bytes.NewReader(joinSurrogates(data))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			r.explainSyntax(file, lines, err)
			return nil
		}
		builder := treeBuilder{report: r, file: file, lines: lines, dialect: dialect}
		node := builder.build(document.Content[0], 0)
		switch {
		case builder.gaveUp:
			return nil
		case root.Absent():
			root = node
		case !node.Absent():
			r.Errorf(Place{file, document.Line}, "a second YAML document starts here; keep one in a file")
			return root
		}
	}
}

var escapedPair = regexp.MustCompile(`\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w`)

// joinSurrogates rewrites JSON's two escapes for one emoji, which YAML does not accept, as the character.
func joinSurrogates(data []byte) []byte {
	if !json.Valid(data) {
		return data
	}
	return escapedPair.ReplaceAllFunc(data, func(escape []byte) []byte {
		var character string
		if len(escape) == len(`\\`) || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character) != nil {
			return escape
		}
		return []byte(character)
	})
}

// treeBuilder turns the library's nodes into ours, within the limits.
type treeBuilder struct {
	report       *Report
	file         string
	lines        []string
	dialect      Dialect
	nodes, bytes int
	gaveUp       bool
}

func (b *treeBuilder) build(raw *yaml.Node, depth int) *Node {
	node := &Node{Place: Place{b.file, raw.Line}, dialect: b.dialect}
	if !b.withinLimits(raw, depth) {
		return node
	}
	if raw.Style&yaml.TaggedStyle != 0 && !standardTag.MatchString(raw.Tag) {
		b.report.Errorf(node.Place, "YAML reads %s as a tag; put the value in quotes", raw.Tag)
	}
	switch raw.Kind {
	case yaml.AliasNode:
		return b.build(raw.Alias, depth+1)
	case yaml.SequenceNode:
		node.Kind = List
		for _, item := range raw.Content {
			node.Items = append(node.Items, b.build(item, depth+1))
		}
	case yaml.MappingNode:
		node.Kind, node.Pairs = Map, b.pairs(raw, depth)
	default:
		b.scalar(node, raw)
	}
	return node
}

var standardTag = regexp.MustCompile(`^!!(str|int|float|bool|null|seq|map)$`)

func (b *treeBuilder) withinLimits(raw *yaml.Node, depth int) bool {
	b.nodes++
	b.bytes += len(raw.Value)
	switch at := (Place{b.file, raw.Line}); {
	case b.gaveUp:
	case depth > maxDepth:
		b.report.Errorf(at, tooDeep, maxDepth)
	case b.nodes > maxExpandedNodes || b.bytes > maxExpandedBytes:
		b.report.Errorf(at, "with its aliases expanded, the file passes the limit of %d values or %d MiB; use fewer aliases",
			maxExpandedNodes, maxExpandedBytes>>20)
	default:
		return true
	}
	b.gaveUp = true
	return false
}

// pairs returns a map's own entries, then those that its merge keys add.
func (b *treeBuilder) pairs(raw *yaml.Node, depth int) []Pair {
	var pairs, inherited []Pair
	lineOf := map[string]int{}
	for i := 0; i < len(raw.Content); i += 2 {
		key, value := b.build(raw.Content[i], depth+1), b.build(raw.Content[i+1], depth+1)
		first, repeated := lineOf[key.Text]
		switch {
		case b.gaveUp:
			return nil
		case raw.Content[i].Tag == "!!merge":
			inherited = append(inherited, b.merged(value)...)
		case key.Kind == List || key.Kind == Map:
			b.report.Errorf(key.Place, "a key must be text, not %s; put the value in quotes", key.Describe())
		case key.Plain && oddSpace.MatchString(key.Text):
			b.report.Errorf(key.Place, oddSpaceMessage)
		case repeated:
			b.report.Errorf(key.Place, "%q is already set on line %d; remove or rename one of them", key.Text, first)
		default:
			lineOf[key.Text] = key.Line
			b.markLostValue(key, raw.Content[i], value)
			pairs = append(pairs, Pair{key.Place, key.Text, value})
		}
	}
	for _, pair := range inherited {
		if _, set := lineOf[pair.Key]; !set {
			lineOf[pair.Key] = pair.Line
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func (b *treeBuilder) merged(value *Node) []Pair {
	if value.Kind != List {
		return b.report.Map(value, "<<")
	}
	var pairs []Pair
	for _, item := range value.Items {
		pairs = append(pairs, b.report.Map(item, "<<")...)
	}
	return pairs
}

func (b *treeBuilder) scalar(node *Node, raw *yaml.Node) {
	node.Text = raw.Value
	if raw.Tag == "!!null" {
		return
	}
	node.Kind = Scalar
	node.Plain = raw.Style == 0 || raw.Style == yaml.TaggedStyle && raw.Tag != "!!str"
	if node.Plain {
		node.Comment = raw.LineComment
		b.markCutValue(node)
	}
}
