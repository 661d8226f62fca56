package redis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
	"rainband/multilang/formats"
	"rainband/shell-adapters/columns"
)

const (
	entriesPerRead = 1024
	readWait       = 500 * time.Millisecond
)

// position is a task's place in a stream.
type position struct {
	Stream string `json:"stream"`
	// After is the id of the last entry that a [cursor] gave.
	After string `json:"after,omitempty"`
	// Passed is that of the cursor's [tally] at After.
	Passed int64 `json:"passed"`
	// Count is how many entries a [consumer] has given in this life.
	Count int `json:"count,omitempty"`
}

// Valid is for [formats.Format.ReadPosition].
func (p *position) Valid() bool { return p.Stream != "" }

// source is one way of reading a stream.
type source interface {
	// read returns the next entries, or none after a short wait.
	read(ctx context.Context) ([]redis.XMessage, error)
	// reached and commit may run beside read.
	reached() tally
	commit(ctx context.Context, p position) error
}

// arrival is entries, and how many the [tally] has passed after the last of them.
type arrival struct {
	entries []redis.XMessage
	passed  int64
}

// spout reads ahead in a goroutine, so that an outage never holds up a turn.
type spout struct {
	*remote.Committer
	with     component.Options
	ctx      context.Context
	out      component.SpoutOutput
	server   *server
	source   source
	byCursor bool
	position position

	turn     *remote.Turn
	object   []byte
	id       []byte
	metadata [][]byte

	arrivals    chan arrival
	arrived     arrival
	reader      sync.WaitGroup
	stopReading context.CancelFunc
}

func (s *spout) Open(ctx context.Context, task *component.Task, out component.SpoutOutput) (traits component.SpoutTraits, err error) {
	s.ctx, s.out, s.position.Stream = ctx, out, s.with.Text(stream)
	s.turn = remote.NewTurn(task, s.with, columns.JSONL, out)
	s.metadata = make([][]byte, len(s.turn.Metadata))
	if s.server, err = connect(ctx, task, s.with); err != nil {
		return traits, err
	}
	if s.byCursor = task.ExactlyOnce || s.with.Text("group") == ""; !s.byCursor {
		s.source, err = openConsumer(ctx, s.server, task, s.with, out)
	} else {
		s.source, err = openCursor(ctx, s.server, task, s.with, out)
	}
	if err != nil {
		s.server.disconnect()
		return traits, s.server.explain(fmt.Errorf("the stream %s: %w", s.position.Stream, err))
	}
	if s.byCursor && s.source != nil {
		start := s.source.reached()
		s.position.After, s.arrived.passed = start.after, start.passed
	}
	s.arrivals = make(chan arrival)
	s.Committer = remote.StartCommitter(ctx, out, s.commit)
	return component.SpoutTraits{Resumable: true}, nil
}

func (s *spout) SetActive(active bool) error {
	if active && s.stopReading == nil && s.source != nil {
		ctx, cancel := context.WithCancel(s.ctx)
		s.stopReading = cancel
		s.reader.Go(func() { s.readAhead(ctx) })
	}
	return nil
}

func (s *spout) readAhead(ctx context.Context) {
	for ctx.Err() == nil {
		var entries []redis.XMessage
		before := s.source.reached().passed
		err := remote.Retry(ctx, s.out, func() (err error) {
			entries, err = s.source.read(ctx)
			return s.server.explain(err)
		})
		if err != nil && ctx.Err() == nil {
			s.out.Crash(err)
			return
		}
		if passed := s.source.reached().passed; len(entries) > 0 || passed != before {
			select {
			case s.arrivals <- arrival{entries, passed}:
			case <-ctx.Done():
			}
		}
	}
}

// entriesOf takes the reply to a read of one stream.
func entriesOf(reply *redis.XStreamSliceCmd) ([]redis.XMessage, error) {
	streams, err := reply.Result()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	} else if err != nil || len(streams) == 0 {
		return nil, err
	}
	return streams[0].Messages, nil
}

func (s *spout) Next(request component.Request) (ended bool, err error) {
	if request.Max > 0 && len(s.arrived.entries) == 0 {
		component.Idle(s.out, true)
		select {
		case s.arrived = <-s.arrivals:
		case <-time.After(remote.TurnTime):
		case <-s.ctx.Done():
		}
		component.Idle(s.out, false)
	}
	for ; len(s.arrived.entries) > 0 && !s.turn.Full(request); s.arrived.entries = s.arrived.entries[1:] {
		entry := s.arrived.entries[0]
		if entry.Values == nil {
			s.out.Error(fmt.Errorf("the entry %s was deleted from the stream %s before it was settled", entry.ID, s.position.Stream))
		} else if err := s.add(entry); err != nil {
			s.out.Reject(fmt.Errorf("stream %s, entry %s: %w", s.position.Stream, entry.ID, err), rawEntry(entry))
		}
		if s.byCursor {
			s.position.After = entry.ID
		} else {
			s.position.Count++
		}
	}
	s.turn.Emit()
	return false, nil
}

func (s *spout) add(entry redis.XMessage) (err error) {
	s.id = append(append(append(s.id[:0], '"'), entry.ID...), '"')
	for i, name := range s.turn.Metadata {
		if name == "id" {
			s.metadata[i] = s.id
		} else if s.metadata[i], err = appendObject(s.metadata[i][:0], entry, slices.Sorted(maps.Keys(entry.Values))); err != nil {
			return err
		}
	}
	if s.object, err = appendObject(s.object[:0], entry, s.turn.Fields); err != nil {
		return err
	}
	return s.turn.Add(s.id, s.object, s.metadata)
}

// appendObject writes those of the fields that an entry has as a JSON object of strings.
func appendObject(into []byte, entry redis.XMessage, fields []string) (_ []byte, err error) {
	into = append(into, '{')
	for _, field := range fields {
		value, has := entry.Values[field].(string)
		if !has {
			continue
		}
		if into[len(into)-1] != '{' {
			into = append(into, ',')
		}
		if into, err = component.AppendString(into, []byte(field)); err == nil {
			into, err = component.AppendString(append(into, ':'), []byte(value))
		}
		if err != nil {
			return into, fmt.Errorf("the field %q: %w", field, err)
		}
	}
	return append(into, '}'), nil
}

// rawEntry spells an entry as redis-cli would take it, which loses no byte.
func rawEntry(entry redis.XMessage) (raw []byte) {
	for _, field := range slices.Sorted(maps.Keys(entry.Values)) {
		raw = fmt.Appendf(raw, " %q %q", field, entry.Values[field])
	}
	return raw[min(len(raw), 1):]
}

func (s *spout) Position() (component.Position, error) {
	if s.position.Passed = s.arrived.passed; s.position.Passed != unknown {
		s.position.Passed -= int64(len(s.arrived.entries))
	}
	return formats.RedisPosition.Marshal(s.position)
}

func (s *spout) commit(ctx context.Context, text component.Position) error {
	var p position
	if err := json.Unmarshal(text, &p); err != nil || s.source == nil {
		return err
	}
	return s.server.explain(s.source.commit(ctx, p))
}

func (s *spout) Close() error {
	if s.stopReading != nil {
		s.stopReading()
	}
	s.Stop()
	s.server.disconnect()
	s.reader.Wait()
	return nil
}
