// Package redis is the built-in `redis`: a spout that reads a stream, and a bolt that writes streams,
// hashes and counters.
package redis

import (
	"errors"
	"slices"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
	"rainband/shell-adapters/columns"
)

// The things that the bolt writes, each the name of its option.
const (
	stream  = "stream"
	hash    = "hash"
	counter = "counter"
)

// Builtins declares the spout and the bolt.
func Builtins() []component.Builtin {
	address := []component.Option{
		{Name: "url", Type: component.Text, Required: true, Secret: true, Help: "The server, as `redis://user@host:port/database`, or `rediss://` for TLS."},
		remote.PasswordOption,
	}
	return []component.Builtin{{
		Name: "redis",
		Help: "Emits the entries of a Redis stream. Each output is the entry's field of that name.",
		Options: slices.Concat(address, []component.Option{
			{Name: stream, Type: component.Text, Required: true, Help: "The stream's key. It need not exist yet."},
			{Name: "group", Type: component.Text, Help: "The consumer group to read as. It is created if need be."},
			{Name: "start", Type: component.Text, Default: "earliest", OneOf: []string{"earliest", "latest"}, Help: "Where to begin with no saved position or group."},
			{Name: "reclaim", Type: component.Duration, Default: "1m", Help: "Take over entries that another consumer of the group has left pending for this long."},
			{Name: "metadata", Type: component.List, Help: "Fields to add after the outputs: `id`, and `entry` for an object of all its fields."},
		}, connector.FormatOptions()[1:], remote.TLSOptions()),
		Fields:      spoutFields,
		Check:       checkURL,
		Resumable:   connector.AlwaysResumable,
		StartsAtEnd: remote.StartsAtEnd,
		NewSpout:    func(with component.Options) component.Spout { return &spout{with: with} },
	}, {
		Name: "redis",
		Help: "Adds each tuple to a stream, sets it in a hash, or counts it. `{name}` in a key stands for that field's value.",
		Options: slices.Concat(address, []component.Option{
			{Name: stream, Type: component.Text, Help: "The key of a stream, to add an entry with every field."},
			{Name: hash, Type: component.Text, Help: "The key of a hash, to set every field in, or only `field`."},
			{Name: counter, Type: component.Text, Help: "The key of a number to add to, or of a hash of them with `field`."},
			{Name: "field", Type: component.Text, Help: "The one field of the hash to set or add to, such as `{word}`."},
			{Name: "value", Type: component.Text, Help: "The tuple's field that is set or added. Without it, a counter adds 1."},
			{Name: "max_length", Type: component.Integer, Help: "Trim the stream to about this many entries."},
		}, remote.TLSOptions()),
		Outputs: connector.NoOutputs,
		Check:   checkBolt, CheckInputs: checkInputs,
		NewBolt: func(with component.Options) component.Bolt { return remote.NewSink(&writer{with: with}) },
	}}
}

func spoutFields(with component.Options, declared []string) ([]string, error) {
	if len(declared) == 0 {
		if len(with.List("metadata")) == 0 {
			return nil, errors.New("add outputs: [NAME, ...] with the fields of an entry, or `metadata: [entry]` under with for all of them as one object")
		}
	} else if _, err := connector.Fields(component.Options{"format": columns.JSONL, "types": with["types"], "optional": with["optional"]}, declared); err != nil {
		return nil, err
	}
	return remote.WithMetadata(with, declared, "id", "entry")
}

func checkURL(with component.Options) error {
	if connector.FromEnvironment(with.Text("url")) {
		return nil
	}
	return remote.CheckURL(with.Text("url"), schemes...)
}

// kindOf returns the one kind that the options choose, or "".
func kindOf(with component.Options) string {
	chosen := slices.DeleteFunc([]string{stream, hash, counter}, func(kind string) bool { return with.Text(kind) == "" })
	if len(chosen) != 1 {
		return ""
	}
	return chosen[0]
}

func checkBolt(with component.Options) error {
	_, trims := with["max_length"]
	switch kind, field, value := kindOf(with), with.Text("field") != "", with.Text("value") != ""; {
	case kind == "":
		return errors.New("give exactly one of stream, hash and counter")
	case kind == stream && (field || value):
		return errors.New("a stream's entry takes every field, so field and value do not apply")
	case kind == hash && field != value:
		return errors.New("to set one field of a hash, give both field and value")
	case trims && (kind != stream || with.Int("max_length") < 1):
		return errors.New("max_length is for a stream, and at least 1")
	}
	return checkURL(with)
}

func checkInputs(with component.Options, task *component.Task) error {
	faults := []error{remote.RequireFields(task, "value", with.Text("value"))}
	for _, option := range []string{kindOf(with), "field"} {
		if text := with.Text(option); !connector.FromEnvironment(text) {
			faults = append(faults, remote.RequireFields(task, option, parseTemplate(text).names...))
		}
	}
	return errors.Join(faults...)
}
