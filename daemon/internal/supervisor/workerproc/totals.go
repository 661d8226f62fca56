package workerproc

import (
	"context"
	"fmt"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
	"rainband/multilang/component"
)

// GuardTotals makes the folder record it when a bolt with `finish` gets its first tuple, before the
// bolt can ack any. From then on its totals are only in this process, so the worker is never restarted.
func (f Folder) GuardTotals(factory worker.Factory) worker.Factory { return guardedFactory{factory, f} }

type guardedFactory struct {
	worker.Factory
	folder Folder
}

func (f guardedFactory) Bolt(spec *topology.Component) (component.Bolt, error) {
	bolt, err := f.Factory.Bolt(spec)
	if err != nil {
		return nil, err
	}
	return &guardedBolt{Bolt: bolt, id: spec.ID, folder: f.folder}, nil
}

type guardedBolt struct {
	component.Bolt
	id         string
	folder     Folder
	unrecorded bool
}

func (b *guardedBolt) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	traits, err := b.Bolt.Open(ctx, task, out)
	b.unrecorded = traits.Finish
	return traits, err
}

func (b *guardedBolt) Process(call component.CallID, batch component.Batch) error {
	if b.unrecorded {
		if err := b.folder.write(totalsFile, b.id); err != nil {
			return component.FatalError{Err: fmt.Errorf("cannot record that it keeps totals: %w", err)}
		}
		b.unrecorded = false
	}
	return b.Bolt.Process(call, batch)
}
