// Package connector holds what the built-in spouts and bolts, a package each, have in common.
package connector

import (
	"context"
	"time"

	"rainband/multilang/component"
)

const stallNotice = 200 * time.Millisecond

// Sink is embedded by a bolt that only writes its tuples somewhere.
type Sink struct {
	Task *component.Task
	Out  component.BoltOutput
}

// NoOutputs is [component.Builtin.Outputs] for a sink.
func NoOutputs(component.Options) map[string][]string { return nil }

// Tick does nothing.
func (s *Sink) Tick(call component.CallID) error { return s.Done(call) }

// Finish does nothing.
func (s *Sink) Finish(call component.CallID) error { return s.Done(call) }

// Done closes a call and tells the worker at once.
func (s *Sink) Done(call component.CallID) error {
	s.Out.Done(call, nil)
	s.Out.Flush()
	return nil
}

// Await runs a write that its reader may hold up for any length of time, as a pager does. That is
// backpressure, so the batch is kept from timing out. If ctx ends first, the write is left behind.
func (s *Sink) Await(ctx context.Context, batch component.Batch, write func() error) error {
	result := make(chan error, 1)
	go func() { result <- write() }()
	for {
		select {
		case err := <-result:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(stallNotice):
			s.Out.Extend(0, batch.IDs()...)
			s.Out.Flush()
		}
	}
}
