package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// spout reads the partitions that are dealt to its task. It joins no group, so no rebalance can take
// a partition away while its records are unsettled.
type spout struct {
	*remote.Committer
	with    component.Options
	ctx     context.Context
	task    *component.Task
	out     component.SpoutOutput
	topics  []string
	cluster cluster
	client  *kgo.Client
	admin   *kadm.Client
	decoder decoder
	// polled is the records that the client has handed over and no turn has had room for, a list for each partition.
	polled       [][]*kgo.Record
	stopWatching func()

	mutex sync.Mutex
	next  map[string]*topicPosition // guarded by mutex
}

func (s *spout) Open(ctx context.Context, task *component.Task, out component.SpoutOutput) (traits component.SpoutTraits, err error) {
	s.ctx, s.task, s.out, s.next = ctx, task, out, map[string]*topicPosition{}
	s.topics = slices.Compact(slices.Sorted(slices.Values(s.with.List("topic"))))
	s.decoder = newDecoder(task, s.with, out)
	if s.cluster, err = newCluster(task, s.with); err != nil {
		return traits, err
	}
	// The markers that end transactions have offsets too, and the position must pass them.
	s.client, err = s.cluster.connect(kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()), kgo.FetchMaxWait(500*time.Millisecond), kgo.FetchMaxBytes(4<<20))
	if err != nil {
		return traits, err
	}
	s.admin = kadm.NewClient(s.client)
	if err := s.start(ctx); err != nil {
		s.client.Close()
		return traits, s.cluster.explain(err)
	}
	s.Committer = remote.StartCommitter(ctx, out, s.commit)
	s.stopWatching = remote.Every(ctx, checkInterval, func(ctx context.Context) {
		if err := s.watch(ctx); err != nil && ctx.Err() == nil {
			remote.ReportOutage(out, s.cluster.explain(err))
		}
	})
	return component.SpoutTraits{Resumable: true}, nil
}

func (s *spout) start(ctx context.Context) error {
	found, err := describe(ctx, s.client, s.topics...)
	if err != nil {
		return err
	}
	for _, topic := range s.topics {
		var offsets map[int32]int64
		// Partitions and groups take a moment to find their leaders, in a new topic or a new cluster.
		for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
			offsets, err = s.startOffsets(ctx, topic, found[topic])
			if !kerr.IsRetriable(err) || time.Since(began) > remote.ConnectTimeout {
				break
			}
		}
		if err != nil {
			return err
		}
		s.next[topic] = &topicPosition{ID: found[topic].id, Own: map[int32]int64{}, Others: map[int32]int64{}}
		s.deal(topic, offsets)
	}
	return nil
}

// deal starts reading those of the partitions that are this task's. An owner depends on no other partition.
// They start together, or the first fetch could wait on an empty one while the others had records.
func (s *spout) deal(topic string, offsets map[int32]int64) {
	own := map[int32]kgo.Offset{}
	for number, offset := range offsets {
		if (slices.Index(s.topics, topic)+int(number))%s.task.Count == s.task.Index {
			s.next[topic].Own[number], own[number] = offset, kgo.NewOffset().At(offset)
		} else {
			s.next[topic].Others[number] = offset
		}
	}
	s.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: own})
}

// watch finds new partitions and reports the lag.
func (s *spout) watch(ctx context.Context) error {
	found, err := describe(ctx, s.client, s.topics...)
	if err != nil {
		return err
	}
	s.dealNew(found)
	ends, err := s.admin.ListCommittedOffsets(ctx, s.topics...)
	if err = cmp.Or(err, ends.Error()); err != nil {
		return err
	}
	s.mutex.Lock()
	var lag int64
	for topic, t := range s.next {
		for number, offset := range t.Own {
			lag += max(ends[topic][number].Offset-offset, 0)
		}
	}
	s.mutex.Unlock()
	s.out.Gauge("lag", float64(lag))
	return nil
}

func (s *spout) dealNew(found map[string]topicInfo) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for topic, t := range s.next {
		if found[topic].id != t.ID {
			s.out.Crash(fmt.Errorf("the topic %s was deleted and made again", topic))
			return
		}
		for number := int32(len(t.Own) + len(t.Others)); number < found[topic].partitions; number++ {
			s.deal(topic, map[int32]int64{number: 0})
		}
	}
}

func (s *spout) Next(request component.Request) (ended bool, err error) {
	if request.Max == 0 {
		return false, nil
	}
	if len(s.polled) == 0 {
		s.poll()
	}
	for len(s.polled) > 0 && !s.decoder.Full(request) {
		if s.polled[0] = s.take(s.polled[0], request); len(s.polled[0]) == 0 {
			s.polled[0], s.polled = nil, s.polled[1:]
		}
	}
	s.decoder.Emit()
	return false, nil
}

// take adds records of one partition to the turn until it is full, and returns the rest.
func (s *spout) take(records []*kgo.Record, request component.Request) []*kgo.Record {
	p, next := partition{records[0].Topic, records[0].Partition}, records[0].Offset
	for ; len(records) > 0 && !s.decoder.Full(request); records = records[1:] {
		s.decoder.add(records[0])
		next = records[0].Offset + 1
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.next[p.topic].Own[p.number] = next
	return records
}

// poll never fails: the client fetches again by itself, through any outage. It takes a whole fetch,
// since the client starts on the next only then.
func (s *spout) poll() {
	ctx, cancel := context.WithTimeout(s.ctx, remote.TurnTime)
	defer cancel()
	fetches := s.client.PollFetches(ctx)
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if len(p.Records) > 0 {
			s.polled = append(s.polled, p.Records)
		}
	})
	fetches.EachError(func(topic string, number int32, err error) {
		switch p := (partition{topic, number}); {
		case isAny(err, context.DeadlineExceeded, context.Canceled):
		case errors.Is(err, kerr.OffsetOutOfRange):
			s.restart(p)
		default:
			remote.ReportOutage(s.out, s.cluster.explain(fmt.Errorf("%s: %w", p, err)))
		}
	})
}

// restart reads a partition from the oldest record that it still has.
func (s *spout) restart(p partition) {
	s.mutex.Lock()
	offset := s.next[p.topic].Own[p.number]
	s.mutex.Unlock()
	s.out.Error(fmt.Errorf("%s no longer has offset %d, so records may have been deleted unread; going on from its oldest", p, offset))
	s.client.RemoveConsumePartitions(map[string][]int32{p.topic: {p.number}})
	s.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{p.topic: {p.number: kgo.NewOffset().AtStart()}})
}

func (s *spout) Position() (component.Position, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return formats.KafkaPosition.Marshal(position{s.next})
}

func (s *spout) SetActive(bool) error { return nil }

func (s *spout) Close() error {
	s.stopWatching()
	s.Stop()
	s.client.Close()
	return nil
}
