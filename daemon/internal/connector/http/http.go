// Package http is the built-in `http`: a spout that takes records in requests, and a bolt that sends them.
package http

import (
	"errors"
	"slices"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/connector/listen"
	"rainband/multilang/component"
)

const (
	defaultBodyBytes = 4 << 20
	maxBodyBytes     = 64 << 20
)

// Builtins declares the spout and the bolt.
func Builtins() []component.Builtin {
	limit := component.Option{
		Name: "max_body_bytes", Type: component.Integer, Default: defaultBodyBytes,
		Help: "The largest body, after decompression. At most 64 MiB.",
	}
	return []component.Builtin{{
		Name:    "http",
		Help:    "Emits the records in the body of each POST, and answers once they are on disk.",
		Options: slices.Concat(listen.Options(true), []component.Option{limit}, connector.FormatOptions()),
		Fields:  connector.Fields,
		Check: func(with component.Options) error {
			if size := with.Int("max_body_bytes"); size < 1 || size > maxBodyBytes {
				return errors.New("max_body_bytes must be from 1 to 67108864")
			}
			return listen.Check(with)
		},
		Resumable: connector.AlwaysResumable,
		Pinned:    "it spools what arrives",
		OneTask:   listen.OneTask,
		NewSpout:  func(with component.Options) component.Spout { return &spout{with: with} },
	}, {
		Name: "http",
		Help: "Sends each tuple as a JSON object in a request, and acks it on a 2xx answer.",
		Options: []component.Option{
			{Name: "url", Type: component.Text, Required: true, Secret: true, Help: "Where to send. Only its scheme and host are ever shown."},
			{Name: "method", Type: component.Text, Default: "POST", OneOf: []string{"POST", "PUT", "PATCH"}, Help: "The method of each request."},
			{Name: "token", Type: component.Text, Secret: true, Help: "Sent as `Authorization: Bearer`."},
			{Name: "headers", Type: component.Map, Secret: true, Help: "More headers, by name."},
			{Name: "key", Type: component.List, Help: "Fields that identify a record, from which its `Idempotency-Key` is made."},
			{Name: "in_flight", Type: component.Integer, Default: 1, Help: "How many requests a task has open at once. At 1 they arrive in order."},
			{Name: "request_timeout", Type: component.Duration, Default: "30s", Help: "How long to wait for an answer before trying again."},
		},
		Outputs: connector.NoOutputs,
		Check:   checkSink,
		NewBolt: func(with component.Options) component.Bolt { return &bolt{with: with} },
	}}
}
