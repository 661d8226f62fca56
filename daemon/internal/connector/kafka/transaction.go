package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"rainband/daemon/internal/connector/remote"
)

// transactionTimeout is how long a transaction that a crash left open can hold up the topic's readers.
const transactionTimeout = time.Minute

// series is the client's hold on one writer's publications.
//
// Each is one transaction, which also commits its sequence as an offset of a consumer group that is
// named after the writer. Taking the writer's transactional id ends any transaction that is still
// open and fences its owner, so the offset then says for certain what has been published.
type series struct {
	// name is both the transactional id and the group.
	name       string
	producerID int64
	epoch      int16
	published  uint64
}

func (p *producer) publish(ctx context.Context, job *remote.Job) error {
	if name := "rainband-" + job.Writer + "/" + p.topic; p.client == nil || p.series.name != name {
		p.Close(ctx)
		if err := p.takeOver(ctx, name); err != nil {
			return err
		}
	}
	if job.Sequence <= p.series.published {
		return nil
	}
	if err := p.client.BeginTransaction(); err != nil {
		return err
	}
	sent, err := p.send(ctx, job)
	if err != nil {
		return err
	}
	if sent == 0 {
		return p.client.EndTransaction(ctx, kgo.TryAbort)
	}
	if err := p.addSequence(ctx, job.Sequence); err != nil {
		return err
	}
	if err := p.client.EndTransaction(ctx, kgo.TryCommit); err != nil {
		return err
	}
	p.series.published = job.Sequence
	return nil
}

func (p *producer) takeOver(ctx context.Context, name string) (err error) {
	// Later versions change the epoch with each transaction. With these it stays, so the epoch under
	// which the sequence was read is the only one under which it can be written.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(int16(kmsg.Produce), 11)
	versions.SetMaxKeyVersion(int16(kmsg.EndTxn), 4)
	versions.SetMaxKeyVersion(int16(kmsg.TxnOffsetCommit), 4)
	if err := p.connect(kgo.TransactionalID(name), kgo.TransactionTimeout(transactionTimeout), kgo.MaxVersions(versions)); err != nil {
		return err
	}
	p.series = series{name: name}
	if p.series.producerID, p.series.epoch, err = p.client.ProducerID(ctx); err != nil {
		return fmt.Errorf("cannot start transactions: %w", err)
	}
	offsets, err := groupOffsets(ctx, kadm.NewClient(p.client), name, p.topic)
	p.series.published = uint64(offsets[0])
	return err
}

func (p *producer) addSequence(ctx context.Context, sequence uint64) error {
	s := p.series
	add := kmsg.NewPtrAddOffsetsToTxnRequest()
	add.TransactionalID, add.Group, add.ProducerID, add.ProducerEpoch = s.name, s.name, s.producerID, s.epoch
	added, err := add.RequestWith(ctx, p.client)
	if err == nil {
		err = kerr.ErrorForCode(added.ErrorCode)
	}
	if err != nil {
		return err
	}
	offset := kmsg.NewTxnOffsetCommitRequestTopicPartition()
	offset.Offset = int64(sequence)
	commit := kmsg.NewPtrTxnOffsetCommitRequest()
	commit.TransactionalID, commit.Group, commit.ProducerID, commit.ProducerEpoch = s.name, s.name, s.producerID, s.epoch
	commit.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: p.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{offset}}}
	committed, err := commit.RequestWith(ctx, p.client)
	if err != nil {
		return err
	}
	if len(committed.Topics) != 1 || len(committed.Topics[0].Partitions) != 1 {
		return fmt.Errorf("the group %s did not answer for the topic", s.name)
	}
	return kerr.ErrorForCode(committed.Topics[0].Partitions[0].ErrorCode)
}
