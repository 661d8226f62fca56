package host

import (
	"fmt"
	"maps"
	"slices"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

const progressMS = 100

func (c *child) handshake(role string) (*protocol.Acceptance, error) {
	conf := map[string]any{}
	maps.Copy(conf, c.task.Conf)
	offer := protocol.Offer{
		Version: protocol.Version, Role: role, Concurrency: max(c.task.Concurrency, 1),
		ProgressMS: progressMS, Pinned: append([]string{}, c.task.Pinned...),
		State: c.task.State, Window: c.task.Window,
	}
	if len(c.task.Positions) > 0 {
		offer.Position = c.task.Positions[c.task.Index]
	}
	conf[protocol.OfferKey] = offer
	if err := c.writer.sendJSON(protocol.Handshake{Conf: conf, PidDir: c.pidDir, Context: describe(c.task)}); err != nil {
		return nil, err
	}
	for {
		reply, err := c.read()
		switch {
		case err != nil:
			return nil, err
		case reply.Command == "log" || reply.Command == "error" || reply.Command == "metrics":
		case reply.Pid == nil:
			return nil, fmt.Errorf("it answered the handshake with %q and not with its pid", reply.Command)
		case reply.Batch != nil && reply.Batch.Version != protocol.Version:
			return nil, fmt.Errorf("it speaks version %d of the batched gear, and this Rainband speaks %d", reply.Batch.Version, protocol.Version)
		case reply.Batch != nil && reply.Batch.Role != role:
			return nil, fmt.Errorf("it is a %s, but the topology lists it under `%ss`", reply.Batch.Role, role)
		case reply.Batch != nil:
			return reply.Batch, checkRelease(reply.Batch.SDK, c.task.Log)
		default:
			return nil, nil
		}
	}
}

func describe(task *component.Task) protocol.Context {
	context := protocol.Context{
		TaskID: task.ID, ComponentID: task.Component, Components: task.Components,
		Streams:      append([]string{}, slices.Sorted(maps.Keys(task.Outputs))...),
		OutputFields: withoutNulls(task.Outputs),
		Targets:      map[string]map[string]protocol.Grouping{},
		Sources:      map[string]map[string]protocol.Grouping{},
		SourceFields: map[string]map[string][]string{},
	}
	for source, streams := range task.Sources {
		context.SourceFields[source] = withoutNulls(streams)
	}
	for _, edge := range task.Subscribers {
		addGrouping(context.Targets, edge.Stream, edge.To, edge)
	}
	for _, edge := range task.Inputs {
		addGrouping(context.Sources, edge.From, edge.Stream, edge)
	}
	return context
}

func withoutNulls(streams map[string][]string) map[string][]string {
	copied := map[string][]string{}
	for stream, fields := range streams {
		copied[stream] = append([]string{}, fields...)
	}
	return copied
}

var stormGroupings = map[component.Grouping]string{
	component.Shuffle: "SHUFFLE", component.Fields: "FIELDS", component.Global: "FIELDS",
	component.All: "ALL", component.None: "NONE", component.Direct: "DIRECT",
	component.LocalOrShuffle: "LOCAL_OR_SHUFFLE", component.PartialKey: "CUSTOM_SERIALIZED",
}

func addGrouping(into map[string]map[string]protocol.Grouping, outer, inner string, edge component.Edge) {
	grouping := protocol.Grouping{Type: stormGroupings[edge.Grouping]}
	if grouping.Type == "FIELDS" {
		grouping.Fields = append([]string{}, edge.Fields...)
	}
	if into[outer] == nil {
		into[outer] = map[string]protocol.Grouping{}
	}
	into[outer][inner] = grouping
}
