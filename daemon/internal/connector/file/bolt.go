package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

// bolt writes each batch at once and acks it later: one sync covers every batch that was written
// while the previous sync ran.
type bolt struct {
	connector.Sink
	ctx    context.Context
	path   string
	file   *appender
	buffer []byte

	mutex    sync.Mutex
	unsynced []component.TupleID // guarded by mutex
	written  chan struct{}
	syncer   sync.WaitGroup
}

func (b *bolt) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	b.ctx, b.Task, b.Out = ctx, task, out
	b.path = connector.Path(task, b.path)
	var err error
	if b.file, err = openAppender(b.path); err != nil {
		return component.BoltTraits{}, b.unwritable(err)
	}
	if b.file.regular { // The wait for a pipe is ordinary backpressure.
		b.file.blocked = b.reportLocked
	}
	b.written = make(chan struct{}, 1)
	b.syncer.Go(b.syncAndAck)
	return component.BoltTraits{ManualAck: true}, nil
}

func (b *bolt) Process(call component.CallID, batch component.Batch) error {
	b.buffer = lines.AppendBatch(b.buffer[:0], b.Task, batch)
	if err := b.Await(b.ctx, batch, func() error { return remote.Retry(b.ctx, b.Out, b.write) }); err != nil {
		return err
	}
	b.mutex.Lock()
	b.unsynced = append(b.unsynced, batch.IDs()...)
	b.mutex.Unlock()
	select {
	case b.written <- struct{}{}:
	default:
	}
	return b.Done(call)
}

// write takes a full disk for an outage. It is no fault of the records, which must not be dead-lettered for it.
func (b *bolt) write() error {
	switch err := b.file.append(b.buffer); {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return b.unwritable(err)
	default:
		return remote.LastingError{Err: b.unwritable(err)}
	}
}

func (b *bolt) syncAndAck() {
	var ids []component.TupleID
	for range b.written {
		b.mutex.Lock()
		ids, b.unsynced = b.unsynced, ids[:0]
		b.mutex.Unlock()
		if err := b.file.sync(); err != nil {
			b.Out.Crash(b.unwritable(err))
			return
		}
		b.Out.Ack(ids...)
		b.Out.Flush()
	}
}

func (b *bolt) Close() error {
	if b.file == nil {
		return nil
	}
	close(b.written)
	b.syncer.Wait()
	return b.file.close()
}

func (b *bolt) reportLocked() {
	if b.ctx.Err() == nil {
		b.Out.Error(fmt.Errorf("another process has kept %s locked for %s; the output waits until that process goes on or is killed",
			b.path, lockPatience))
		b.Out.Flush()
	}
}

func (b *bolt) unwritable(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok && pathErr.Path == b.path {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", b.path, err)
}
