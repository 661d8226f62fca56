package main

import (
	"fmt"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"rainband/tests/testkit"
)

func benchKafka(b *bench) {
	b.withServer("Kafka", func(t *trial) {
		k, words := kafkaBench(testkit.StartKafka(t).Addr), 5*b.words
		b.compare(words, transfer{name: "`kafka` bolt", bare: k.produce, stored: k.stored, prepare: func(t *trial, topic string, _ []string) string {
			return k.create(t, topic, "value: line")
		}})
		b.compare(words, transfer{name: "`kafka` spout", bare: k.consume, prepare: func(t *trial, topic string, lines []string) string {
			defer k.produce(t, topic, lines)
			return k.create(t, topic, "format: text")
		}})
	})
}

// kafkaBench is a broker's address.
type kafkaBench string

func (k kafkaBench) client(t *trial, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(string(k)))...)
	t.check(err)
	t.Cleanup(client.Close)
	return client
}

func (k kafkaBench) create(t *trial, topic, with string) string {
	const partitions = 4
	_, err := kadm.NewClient(k.client(t)).CreateTopic(t.Context(), partitions, 1, nil, topic)
	t.check(err)
	testkit.WaitFor(t, "the topic", func() bool { return k.stored(t, topic) == 0 })
	return fmt.Sprintf("use: kafka, with: {brokers: %q, topic: %s, %s}", k, topic, with)
}

// stored returns -1 while the topic is not ready.
func (k kafkaBench) stored(t *trial, topic string) (count int) {
	ends, err := kadm.NewClient(k.client(t)).ListEndOffsets(t.Context(), topic)
	if err != nil || ends.Error() != nil {
		return -1
	}
	ends.Each(func(end kadm.ListedOffset) { count += int(end.Offset) })
	return count
}

func (k kafkaBench) produce(t *trial, topic string, lines []string) {
	client := k.client(t, kgo.DefaultProduceTopic(topic))
	var failure atomic.Pointer[error]
	settle := func(_ *kgo.Record, err error) {
		if err != nil {
			failure.Store(new(err))
		}
	}
	for _, line := range lines {
		client.Produce(t.Context(), &kgo.Record{Value: []byte(line)}, settle)
	}
	t.check(client.Flush(t.Context()))
	if err := failure.Load(); err != nil {
		t.Fatal(*err)
	}
}

func (k kafkaBench) consume(t *trial, topic string, lines []string) {
	client := k.client(t, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	for count := 0; count < len(lines); {
		fetches := client.PollFetches(t.Context())
		t.check(fetches.Err())
		count += fetches.NumRecords()
	}
}
