package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
)

const (
	// defaultBatchBytes is Kafka's default for max.message.bytes, and maxBatchBytes what fits its default request.
	defaultBatchBytes = 1048588
	maxBatchBytes     = 96 << 20
	// minBatchBytes is the least that the client accepts.
	minBatchBytes = 512
)

// producer is a [remote.Destination].
type producer struct {
	with        component.Options
	ctx         context.Context
	out         component.Reporter
	cluster     cluster
	topic       string
	exactlyOnce bool
	batchBytes  int32
	compacted   bool

	// client is nil between a failure and the next attempt. disconnect may be called from any goroutine.
	client     *kgo.Client
	disconnect func()
	series     series
}

// outgoing is a record and the row that it is made from.
type outgoing struct {
	kgo.Record
	row remote.Row
}

func (p *producer) Open(ctx context.Context, task *component.Task, out component.Reporter) (err error) {
	p.ctx, p.out, p.topic, p.exactlyOnce, p.batchBytes = ctx, out, p.with.Text("topic"), task.ExactlyOnce, defaultBatchBytes
	if p.cluster, err = newCluster(task, p.with); err != nil {
		return err
	}
	client, err := p.cluster.connect()
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := describe(ctx, client, p.topic); err != nil {
		return p.cluster.explain(err)
	}
	if p.readLimits(ctx, client); p.compacted && p.with.Text("key") == "" {
		return fmt.Errorf("the topic %s is compacted, so its records need a `key`", p.topic)
	}
	return nil
}

// readLimits keeps Kafka's defaults if the user may not see the topic's settings.
func (p *producer) readLimits(ctx context.Context, client *kgo.Client) {
	described, _ := kadm.NewClient(client).DescribeTopicConfigs(ctx, p.topic)
	for _, topic := range described {
		for _, setting := range topic.Configs {
			switch value := setting.MaybeValue(); setting.Key {
			case "cleanup.policy":
				p.compacted = strings.Contains(value, "compact")
			case "max.message.bytes":
				if limit, err := strconv.ParseInt(value, 10, 32); err == nil {
					p.batchBytes = min(max(int32(limit), minBatchBytes), maxBatchBytes)
				}
			}
		}
	}
}

// connect makes a client that ends with the task's life, since nothing else stops a record in flight.
func (p *producer) connect(more ...kgo.Opt) (err error) {
	const unbounded = 1 << 30 // A job is in memory already.
	p.client, err = p.cluster.connect(append(more, kgo.DefaultProduceTopic(p.topic), kgo.ProducerBatchMaxBytes(p.batchBytes),
		kgo.MaxBufferedRecords(unbounded), kgo.ManualFlushing())...)
	if err != nil {
		return remote.LastingError{Err: err}
	}
	closeOnce := sync.OnceFunc(p.client.Close)
	release := context.AfterFunc(p.ctx, closeOnce)
	p.disconnect = func() { release(); closeOnce() }
	return nil
}

func (p *producer) Write(ctx context.Context, job *remote.Job) (err error) {
	if p.exactlyOnce {
		err = p.publish(ctx, job)
	} else {
		err = p.append(ctx, job)
	}
	if err != nil {
		p.Close(ctx)
	}
	return p.cluster.explain(err)
}

func (p *producer) append(ctx context.Context, job *remote.Job) error {
	if p.client == nil {
		if err := p.connect(); err != nil {
			return err
		}
	}
	_, err := p.send(ctx, job)
	return err
}

// send returns how many records every in-sync replica has taken. The rest are rejected.
func (p *producer) send(ctx context.Context, job *remote.Job) (int, error) {
	records, err := p.encode(job)
	if err != nil {
		return 0, err
	}
	// The client waits out an outage in silence.
	since := time.Now()
	defer remote.Every(ctx, checkInterval, func(ctx context.Context) {
		if _, err := describe(ctx, p.client, p.topic); err != nil && ctx.Err() == nil {
			p.out.Error(component.OutageError{Err: p.cluster.explain(err), Since: since})
		}
	})()
	return p.sendOrSplit(ctx, job, records)
}

func (p *producer) encode(job *remote.Job) ([]*outgoing, error) {
	var records []*outgoing
	for _, run := range job.Runs {
		encoder, block := newEncoder(p.with, run.Fields), make([]outgoing, len(run.Rows))
		for i, row := range run.Rows {
			record := &block[i]
			flaw := encoder.encode(&record.Record, row.Tuple)
			if flaw == nil && p.compacted && record.Key == nil {
				flaw = errors.New("its key is null, and the topic is compacted")
			}
			if record.row = row; flaw == nil {
				records = append(records, record)
			} else if err := job.Reject(row, flaw); err != nil {
				return nil, err
			}
		}
	}
	return records, nil
}

// sendOrSplit halves the refused records until each stands alone, since a broker refuses whole batches.
func (p *producer) sendOrSplit(ctx context.Context, job *remote.Job, records []*outgoing) (int, error) {
	failures := p.produce(ctx, records)
	var refused []*outgoing
	for i := 0; len(failures) > 0 && i < len(records); i++ {
		switch err := failures[&records[i].Record]; {
		case err == nil:
		case !isAny(err, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord):
			return 0, err
		case len(records) == 1:
			return 0, job.Reject(records[0].row, fmt.Errorf("the topic %s, which takes %d bytes at once, refuses the record: %w", p.topic, p.batchBytes, err))
		default:
			r := records[i]
			refused = append(refused, &outgoing{kgo.Record{Key: r.Key, Value: r.Value, Headers: r.Headers}, r.row})
		}
	}
	sent := len(records) - len(refused)
	for _, half := range [][]*outgoing{refused[:len(refused)/2], refused[len(refused)/2:]} {
		if len(half) > 0 {
			more, err := p.sendOrSplit(ctx, job, half)
			if sent += more; err != nil {
				return 0, err
			}
		}
	}
	return sent, nil
}

// produce returns once each record is written or has failed. Nothing leaves before all are buffered,
// so a failure takes the rest of its partition with it, and their order is kept.
func (p *producer) produce(ctx context.Context, records []*outgoing) map[*kgo.Record]error {
	failures := map[*kgo.Record]error{}
	var pending sync.WaitGroup
	pending.Add(len(records))
	settle := func(record *kgo.Record, err error) { // The client calls it for one record at a time.
		if err != nil {
			failures[record] = err
		}
		pending.Done()
	}
	for _, record := range records {
		p.client.Produce(ctx, &record.Record, settle)
	}
	_ = p.client.Flush(ctx) // If ctx ends, the client closes and fails what is left.
	pending.Wait()
	return failures
}

func (p *producer) Close(context.Context) {
	if p.client != nil {
		p.disconnect()
		p.client = nil
	}
}
