// Package kafka is the built-in `kafka`: a spout that reads topics, and a bolt that writes to one.
package kafka

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
	"rainband/shell-adapters/columns"
)

const (
	earliest = "earliest"
	latest   = "latest"
)

// Builtins declares the spout and the bolt.
func Builtins() []component.Builtin {
	brokers := component.Option{Name: "brokers", Type: component.List, Required: true, Help: "Some of the cluster's brokers, as `host:port`."}
	return []component.Builtin{{
		Name: "kafka",
		Help: "Emits the committed records of Kafka topics, with the partitions spread over its tasks.",
		Options: slices.Concat([]component.Option{
			brokers,
			{Name: "topic", Type: component.List, Required: true, Help: "The topic to read, or several."},
			{Name: "group", Type: component.Text, Help: "The consumer group to resume from, and to commit settled offsets to."},
			{Name: "start", Type: component.Text, Default: earliest, Help: "Where to begin with no saved offset: `earliest`, `latest`, or a time such as `2026-01-31T12:00:00Z`."},
			{Name: "metadata", Type: component.List, Help: "Fields to add after the outputs: `key`, `headers`, `topic`, `partition`, `offset`, `timestamp`."},
		}, connector.FormatOptions(remote.Base64), securityOptions()),
		Fields:      spoutFields,
		Check:       checkSpout,
		Resumable:   connector.AlwaysResumable,
		StartsAtEnd: remote.StartsAtEnd,
		NewSpout:    func(with component.Options) component.Spout { return &spout{with: with} },
	}, {
		Name: "kafka",
		Help: "Writes a record for each tuple to a Kafka topic, in transactions under exactly-once.",
		Options: append([]component.Option{
			brokers,
			{Name: "topic", Type: component.Text, Required: true, Help: "The topic, which must exist."},
			{Name: "value", Type: component.Text, Help: "The field to write as the value. Without it, the value is a JSON object of all the fields."},
			{Name: "key", Type: component.Text, Help: "The field to write as the key, which chooses the partition."},
			{Name: "headers", Type: component.Text, Help: "A field that holds an object, to write as the headers."},
			{
				Name: "format", Type: component.Text, Default: columns.Text, OneOf: []string{columns.Text, remote.Base64},
				Help: "With `base64`, the fields of `value`, `key` and `headers` are decoded to bytes.",
			},
		}, securityOptions()...),
		Outputs: connector.NoOutputs,
		Check:   checkClient,
		CheckInputs: func(with component.Options, task *component.Task) error {
			return errors.Join(remote.RequireFields(task, "value", with.Text("value")), remote.RequireFields(task, "key", with.Text("key")),
				remote.RequireFields(task, "headers", with.Text("headers")))
		},
		NewBolt: func(with component.Options) component.Bolt { return remote.NewSink(&producer{with: with}) },
	}}
}

func spoutFields(with component.Options, declared []string) ([]string, error) {
	if with.Text("format") == remote.Base64 {
		with = maps.Clone(with)
		with["format"] = columns.Text
	}
	if len(declared) == 0 && with.Text("format") == columns.Text {
		declared = []string{"value"}
	}
	fields, err := connector.Fields(with, declared)
	if err != nil {
		return nil, err
	}
	return remote.WithMetadata(with, fields, "key", "headers", "topic", "partition", "offset", "timestamp")
}

func checkSpout(with component.Options) error {
	if topics := with.List("topic"); len(topics) == 0 || slices.Contains(topics, "") {
		return errors.New("topic is empty")
	}
	if start := with.Text("start"); start != earliest && start != latest && !connector.FromEnvironment(start) {
		if _, err := startTime(start); err != nil {
			return err
		}
	}
	return checkClient(with)
}

func startTime(start string) (time.Time, error) {
	moment, err := time.Parse(time.RFC3339, start)
	if err != nil {
		return moment, remote.Lasting("start is %q; it must be earliest, latest, or a time with its zone, such as 2026-01-31T12:00:00Z", start)
	}
	return moment, nil
}

// partition names one partition of a topic.
type partition struct {
	topic  string
	number int32
}

func (p partition) String() string { return fmt.Sprintf("topic %s, partition %d", p.topic, p.number) }
