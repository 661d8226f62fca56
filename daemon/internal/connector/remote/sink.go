package remote

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
)

const (
	keepAliveInterval = 200 * time.Millisecond
	// maxHeldBytes of tuples that are not yet written make the next call wait.
	maxHeldBytes = 4 << 20
)

// NewSink returns a bolt, also a [component.Publisher], that waits out its destination's outages.
func NewSink(destination Destination) component.Bolt {
	return &sink{destination: destination, arrived: make(chan struct{}, 1), written: make(chan struct{}, 1)}
}

// sink writes in a goroutine, and acks from there. Each job takes every batch that arrived during
// the last, so that a busy sink pays for few round trips and an idle one adds no delay.
type sink struct {
	connector.Sink
	destination      Destination
	ctx              context.Context
	cancel           context.CancelFunc
	arrived, written chan struct{}
	writer           sync.WaitGroup
	stopKeepingAlive func()

	mutex sync.Mutex
	// held is the batches that are being written, and then those that wait.
	held      []component.Batch
	heldBytes int
}

func (s *sink) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	s.Task, s.Out = task, out
	s.ctx, s.cancel = context.WithCancel(ctx)
	if err := s.destination.Open(s.ctx, task, out); err != nil {
		s.cancel()
		return component.BoltTraits{}, err
	}
	s.writer.Go(s.writeAndAck)
	s.stopKeepingAlive = Every(s.ctx, keepAliveInterval, func(context.Context) {
		for _, batch := range s.holding() {
			s.Out.Extend(0, batch.IDs()...)
		}
	})
	return component.BoltTraits{ManualAck: true}, nil
}

func (s *sink) holding() []component.Batch {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.held)
}

// hold adds batches after dropping the first few, and reports whether there is room for more.
func (s *sink) hold(drop int, batches ...component.Batch) (room bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, batch := range s.held[:drop] {
		s.heldBytes -= batch.Tuples.Size()
	}
	for _, batch := range batches {
		s.heldBytes += batch.Tuples.Size()
	}
	s.held = append(slices.Delete(s.held, 0, drop), batches...)
	return s.heldBytes < maxHeldBytes
}

func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (s *sink) Process(call component.CallID, batch component.Batch) error {
	room := s.hold(0, batch)
	for raise(s.arrived); !room; room = s.hold(0) {
		select {
		case <-s.written:
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
	return s.Done(call)
}

func (s *sink) writeAndAck() {
	p := component.Publication{Writer: rand.Text()}
	p.Reject = func(batch component.Batch, index int, cause error) error {
		s.Out.Error(cause)
		s.Out.Reject(cause, batch.First+component.TupleID(index))
		return nil
	}
	for range s.arrived {
		if p.Batches = s.holding(); len(p.Batches) == 0 {
			continue
		}
		p.Sequence++
		job, err := s.write(s.ctx, p)
		if err != nil {
			if s.ctx.Err() == nil {
				s.Out.Crash(err)
			}
			return
		}
		s.hold(len(p.Batches))
		raise(s.written)
		for at, batch := range p.Batches {
			ids := batch.IDs()
			if len(job.rejected) > 0 {
				ids = slices.DeleteFunc(ids, func(id component.TupleID) bool { return job.rejected[[2]int{at, int(id - batch.First)}] })
			}
			s.Out.Ack(ids...)
		}
		s.Out.Flush()
	}
}

func (s *sink) Publish(ctx context.Context, publication component.Publication) error {
	_, err := s.write(ctx, publication)
	return err
}

func (s *sink) write(ctx context.Context, publication component.Publication) (*Job, error) {
	job, err := newJob(s.Task, publication)
	if err != nil {
		return nil, err
	}
	return job, Retry(ctx, s.Out, func() error { return s.destination.Write(ctx, job) })
}

// Close gives a write that is under way a moment to end. What is left unacked is replayed.
func (s *sink) Close() error {
	defer time.AfterFunc(closeTimeout, s.cancel).Stop()
	defer s.cancel()
	close(s.arrived)
	s.writer.Wait()
	s.stopKeepingAlive()
	s.destination.Close(s.ctx)
	return nil
}
