package worker

import (
	"errors"
	"fmt"
	"sync"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// hurryOutputBytes of gathered output bring the next checkpoint forward.
const hurryOutputBytes = 8 << 20

// sink is the output of a [component.Publisher] on its way through a checkpoint.
type sink struct {
	storeID string
	// gathered is the input since the last barrier: for each batch, the version of [formats.PendingOutput],
	// its source and its tuples.
	gathered encoder
	// committed waits to be published, and published for the store to forget it.
	committed, published []checkpoint.Output
	// rejected is the keys of the dead letters of outputs that may be published again. resumed says that
	// those of an earlier worker or epoch have yet to be read. rejectMu guards both.
	rejectMu sync.Mutex
	rejected map[string]bool
	resumed  bool
}

func (p *planner) gatherOutput() step {
	before := len(p.sink.gathered)
	if before >= hurryOutputBytes && p.saving() { // no barrier can be among the queued tuples
		return nil
	}
	d, repay := p.deliver(maxBoltBatch, maxBoltBatch)
	if d == nil {
		return nil
	}
	packed := d.tuples.Pack(nil)
	p.sink.gathered = append(p.sink.gathered, byte(formats.PendingOutput.Version)).
		text(p.flow.owners[d.from]).text(d.stream).numbers(d.from, len(packed))
	p.sink.gathered = append(p.sink.gathered, packed...)
	if before < hurryOutputBytes && len(p.sink.gathered) >= hurryOutputBytes {
		p.flow.request(checkpoint.Request{Task: p.id, Hurry: true})
	}
	p.noteSettled(d, d.ack(0, d.unsettled, &p.news))
	return func() error { repay(); return nil }
}

func (p *planner) publish() step {
	if len(p.sink.committed) == 0 {
		return nil
	}
	output := p.sink.committed[0]
	return func() error {
		publication, err := p.publication(output)
		if err != nil {
			return component.FatalError{Err: err}
		}
		if err := p.timedPublish(publication); err != nil {
			return err
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, b := range publication.Batches {
			p.acked.Add(uint64(b.Tuples.Len()))
		}
		output.Data, p.ackedAny = nil, true
		p.sink.committed[0] = output
		p.sink.committed, p.sink.published = p.sink.committed[1:], append(p.sink.published, output)
		if len(p.sink.committed) == 0 {
			p.sink.rejectMu.Lock()
			p.sink.rejected, p.sink.resumed = nil, false
			p.sink.rejectMu.Unlock()
		}
		return nil
	}
}

// writeOnce keeps the letter of a rejected row, unless an earlier attempt to publish its output did. It cannot wait
// for a checkpoint: once the destination has the output, no later attempt meets the row again.
func (b *boltLife) writeOnce(letter deadletter.Letter) (err error) {
	s := &b.sink
	s.rejectMu.Lock()
	defer s.rejectMu.Unlock()
	if s.resumed {
		if s.rejected, err = b.flow.options.DeadLetters.Keys(); err != nil {
			return err
		}
		s.resumed = false
	}
	if s.rejected[letter.Key] {
		return nil
	}
	if s.rejected == nil {
		s.rejected = map[string]bool{}
	}
	err = b.writeLetters([]deadletter.Letter{letter})
	s.rejected[letter.Key] = err == nil
	return err
}

func (b *boltLife) publication(output checkpoint.Output) (component.Publication, error) {
	writer := fmt.Sprintf("%s/%.128s/%d", b.sink.storeID, output.Component, output.Index)
	publication := component.Publication{
		Writer: writer, Sequence: output.Sequence,
		Reject: func(batch component.Batch, index int, cause error) error {
			letter := b.letterFor(batch.Component, batch.Stream, batch.Tuples.At(index), cause)
			letter.Key = fmt.Sprintf("%s/%d/%d", writer, output.Sequence, batch.First+component.TupleID(index))
			b.report(cause)
			return b.writeOnce(letter)
		},
	}
	if b.publisher == nil {
		return publication, errors.New("a checkpoint holds output for it, but it is no longer an exactly-once sink")
	}
	d := &decoder{data: output.Data}
	for next := component.TupleID(1); len(d.data) > 0 && !d.bad; {
		if err := formats.PendingOutput.Check("its saved output", uint64(d.take(1)[0])); err != nil {
			return publication, err
		}
		batch := component.Batch{Component: d.text(), Stream: d.text(), Task: d.number(), First: next}
		d.bad = !batch.Tuples.Unpack(d.take(d.number())) || d.bad
		next += component.TupleID(batch.Tuples.Len())
		publication.Batches = append(publication.Batches, batch)
	}
	if d.bad {
		return publication, errors.New("its saved output is damaged")
	}
	return publication, nil
}
