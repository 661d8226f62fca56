package http

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

type bolt struct {
	connector.Sink
	ctx    context.Context
	with   component.Options
	sender *sender
	// series makes the keys of this life differ from all others.
	series string
}

func (b *bolt) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	b.ctx, b.Task, b.Out, b.series = ctx, task, out, rand.Text()
	if err := cmp.Or(checkSink(b.with), remote.RequireFields(task, "key", b.with.List("key")...)); err != nil {
		return component.BoltTraits{}, component.FatalError{Err: err}
	}
	b.sender = newSender(b.with, task, out)
	return component.BoltTraits{}, nil
}

func (b *bolt) Process(call component.CallID, batch component.Batch) error {
	var refusals []error
	err := b.Await(b.ctx, batch, func() error {
		refusals = b.sendAll(b.ctx, batch, b.series)
		return b.ctx.Err()
	})
	if err != nil {
		return err
	}
	for i, cause := range refusals {
		if cause != nil {
			b.Out.Reject(cause, batch.First+component.TupleID(i))
		}
	}
	return b.Done(call)
}

// Publish sends only what is committed. After a crash it sends some of it again, under the same keys.
func (b *bolt) Publish(ctx context.Context, publication component.Publication) error {
	for _, batch := range publication.Batches {
		refusals := b.sendAll(ctx, batch, fmt.Sprint(publication.Writer, "/", publication.Sequence))
		if err := ctx.Err(); err != nil {
			return err
		}
		for i, cause := range refusals {
			if cause == nil {
				continue
			}
			if err := publication.Reject(batch, i, cause); err != nil {
				return err
			}
		}
	}
	return nil
}

// sendAll returns, for each tuple, why the server will never take it, or nil. That is void if ctx has ended.
func (b *bolt) sendAll(ctx context.Context, batch component.Batch, series string) []error {
	refusals, fields := make([]error, batch.Tuples.Len()), b.Task.Sources[batch.Component][batch.Stream]
	var taken atomic.Int64
	var senders sync.WaitGroup
	for range min(int(b.with.Int("in_flight")), len(refusals)) {
		senders.Go(func() {
			objects := lines.NewObjects(fields)
			for i := int(taken.Add(1) - 1); i < len(refusals) && ctx.Err() == nil; i = int(taken.Add(1) - 1) {
				tuple := batch.Tuples.At(i)
				key := b.key(fields, tuple, series, batch.First+component.TupleID(i))
				refusals[i] = b.sender.deliver(ctx, objects.Append(nil, tuple), key)
			}
		})
	}
	senders.Wait()
	return refusals
}

// key never comes from the whole content, since two equal records are still two.
func (b *bolt) key(fields []string, tuple component.Tuple, series string, id component.TupleID) string {
	identity := strconv.AppendUint([]byte(series+"/"), uint64(id), 10)
	if names := b.with.List("key"); len(names) > 0 {
		values := tuple.Values(nil)
		identity = []byte(b.Task.Component)
		for _, name := range names {
			identity = append(append(identity, '\n'), values[slices.Index(fields, name)]...)
		}
	}
	sum := sha256.Sum256(identity)
	return hex.EncodeToString(sum[:16])
}

func (b *bolt) Close() error {
	if b.sender != nil {
		b.sender.client.CloseIdleConnections()
	}
	return nil
}
