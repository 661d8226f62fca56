package main

import (
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"rainband/tests/testkit"
)

// bareBatch is how many records a bare loop sends or asks for at once.
const bareBatch = 1000

func benchRedis(b *bench) {
	b.withServer("Redis", func(t *trial) {
		url := testkit.StartRedis(t).URL
		options, err := redis.ParseURL(url)
		t.check(err)
		options.ReadTimeout = testkit.Patience // After a timeout, the client would add its entries again.
		r := redisBench{redis.NewClient(options)}
		defer r.Close()
		empty := func(t *trial, stream, with string) string {
			t.check(r.FlushAll(t.Context()).Err())
			return fmt.Sprintf("use: redis, with: {url: %q, stream: %s%s}", url, stream, with)
		}
		b.compare(b.words, transfer{name: "`redis` bolt", bare: r.add, stored: r.stored, prepare: func(t *trial, stream string, _ []string) string {
			return empty(t, stream, "")
		}})
		b.compare(b.words, transfer{name: "`redis` spout", bare: r.consume, prepare: func(t *trial, stream string, lines []string) string {
			defer r.add(t, stream, lines)
			return empty(t, stream, ", group: bench")
		}})
	})
}

type redisBench struct{ *redis.Client }

func (r redisBench) stored(t *trial, stream string) int {
	count, err := r.XLen(t.Context(), stream).Result()
	t.check(err)
	return int(count)
}

func (r redisBench) add(t *trial, stream string, lines []string) {
	for batch := range slices.Chunk(lines, bareBatch) {
		pipe := r.Pipeline()
		for _, line := range batch {
			pipe.XAdd(t.Context(), &redis.XAddArgs{Stream: stream, Values: []string{"line", line}})
		}
		_, err := pipe.Exec(t.Context())
		t.check(err)
	}
}

func (r redisBench) consume(t *trial, stream string, lines []string) {
	t.check(r.XGroupCreate(t.Context(), stream, "bench", "0").Err())
	args := &redis.XReadGroupArgs{Group: "bench", Consumer: "bare", Streams: []string{stream, ">"}, Count: bareBatch}
	for count := 0; count < len(lines); {
		streams, err := r.XReadGroup(t.Context(), args).Result()
		t.check(err)
		var ids []string
		for _, entry := range streams[0].Messages {
			ids = append(ids, entry.ID)
		}
		t.check(r.XAck(t.Context(), stream, "bench", ids...).Err())
		count += len(ids)
	}
}
