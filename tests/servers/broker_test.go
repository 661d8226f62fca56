package servers

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"rainband/tests/testkit"
)

// broker is one test's view of a shared server.
type broker struct {
	*testkit.Kafka
	t      *testing.T
	client *kgo.Client
	admin  *kadm.Client
}

func connectKafka(t *testing.T, server *testkit.Kafka) broker {
	b := broker{Kafka: server, t: t}
	b.client = b.newClient()
	b.admin = kadm.NewClient(b.client)
	b.admin.SetTimeoutMillis(int32(testkit.Patience.Milliseconds()))
	return b
}

func (b broker) newClient(options ...kgo.Opt) *kgo.Client {
	client := must(kgo.NewClient(append(options, kgo.SeedBrokers(b.Addr), kgo.RecordPartitioner(kgo.ManualPartitioner()))...))
	b.t.Cleanup(client.Close)
	return client
}

// warmUp makes a new broker's first secure login and first group. On a busy machine, either may take longer than a
// component waits at its start.
func (b broker) warmUp() {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(b.CA)))
	secure := must(kgo.NewClient(kgo.SeedBrokers(b.SecureAddr), kgo.DialTLSConfig(&tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}),
		kgo.SASL(scram.Auth{User: testkit.KafkaUser, Pass: testkit.KafkaPassword}.AsSha256Mechanism())))
	defer secure.Close()
	testkit.WaitFor(b.t, "a secure login", func() bool { return secure.Ping(b.t.Context()) == nil })
	b.create("warm", 1)
	var offsets kadm.Offsets
	offsets.AddOffset("warm", 0, 0, -1)
	testkit.WaitFor(b.t, "a commit", func() bool { return b.admin.CommitAllOffsets(b.t.Context(), "warm", offsets) == nil })
}

func (b broker) use(with string) string {
	return fmt.Sprintf("use: kafka, with: {brokers: %q, %s}", b.Addr, with)
}

// create takes settings as names and values in turn.
func (b broker) create(topic string, partitions int32, settings ...string) {
	configs := map[string]*string{}
	for pair := range slices.Chunk(settings, 2) {
		configs[pair[0]] = &pair[1]
	}
	must(b.admin.CreateTopic(b.t.Context(), partitions, 1, configs, topic))
	b.awaitPartitions(topic, int(partitions), 0) // For a moment, the broker may still serve a deleted topic of this name.
}

// awaitPartitions waits until a topic has that many, with that many records in all.
func (b broker) awaitPartitions(topic string, count, records int) {
	testkit.WaitFor(b.t, "the partitions of "+topic, func() bool {
		client := must(kgo.NewClient(kgo.SeedBrokers(b.Addr))) // with nothing cached
		defer client.Close()
		ends, err := kadm.NewClient(client).ListEndOffsets(b.t.Context(), topic)
		held := 0
		ends.Each(func(end kadm.ListedOffset) { held += int(end.Offset) })
		return err == nil && ends.Error() == nil && len(ends[topic]) == count && held == records
	})
}

func (b broker) send(client *kgo.Client, records ...*kgo.Record) {
	b.t.Helper()
	if err := client.ProduceSync(b.t.Context(), records...).FirstErr(); err != nil {
		b.t.Fatal(err)
	}
}

// spread makes records that take turns among partitions.
func spread(topic string, partitions int, values ...string) (records []*kgo.Record) {
	for i, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(i % partitions), Value: []byte(value)})
	}
	return records
}

// committed adds up a group's offsets.
func (b broker) committed(group string) (sum int) {
	offsets, _ := b.admin.FetchOffsets(b.t.Context(), group)
	offsets.Each(func(o kadm.OffsetResponse) { sum += int(o.At) })
	return sum
}

// tail follows the committed records of a topic.
type tail struct {
	broker
	topic   string
	mutex   sync.Mutex
	records []*kgo.Record
	ends    int
}

const endMark = "end of test"

func (b broker) follow(topic string) *tail {
	f := &tail{broker: b, topic: topic}
	client := b.newClient(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	go func(ctx context.Context) {
		for ctx.Err() == nil {
			client.PollFetches(ctx).EachRecord(f.add)
		}
	}(b.t.Context())
	return f
}

func (f *tail) add(record *kgo.Record) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if string(record.Value) == endMark {
		f.ends++
	} else {
		f.records = append(f.records, record)
	}
}

func (f *tail) values() (values []string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, record := range f.records {
		values = append(values, string(record.Value))
	}
	return values
}

func (f *tail) count() int { return len(f.values()) }

// all waits for a mark that it sends to each partition, and so for every record before them.
func (f *tail) all(partitions int) []string {
	f.send(f.newClient(), spread(f.topic, partitions, slices.Repeat([]string{endMark}, partitions)...)...)
	testkit.WaitFor(f.t, "the end of "+f.topic, func() bool {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		return f.ends == partitions
	})
	return f.values()
}
