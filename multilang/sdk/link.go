package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
)

// call is any message from the host after the handshake.
type call struct {
	Command string              `json:"command"`
	Kind    component.BatchKind `json:"kind"`
	Number  uint64              `json:"call"`
	First   uint64              `json:"first"`
	Comp    string              `json:"comp"`
	Stream  string              `json:"stream"`
	Task    int                 `json:"task"`
	Max     int                 `json:"max"`
	Acks    Value               `json:"acks"`
	Fails   Value               `json:"fails"`
	Tasks   [][]int             `json:"tasks"`

	tuples component.Tuples
	// singles says that every tuple has one value.
	singles bool
}

// callsAhead is more calls than a host writes beyond those being worked on. With room for them all,
// the reader never waits, and so always reaches an answer about task ids.
const callsAhead = 64

// link is the connection to the host. Its methods may be called from any goroutine.
type link struct {
	reader *protocol.Reader
	// ctx ends, with the cause, when the host's messages do.
	ctx    context.Context
	hangUp context.CancelCauseFunc

	writing sync.Mutex
	writer  io.Writer

	// asking lets one goroutine at a time wait for task ids, so that answers cannot be mixed up.
	asking  sync.Mutex
	answers chan [][]int
}

func newLink(in io.Reader, out io.Writer) *link {
	ctx, hangUp := context.WithCancelCause(context.Background())
	return &link{
		reader: protocol.NewReader(in, math.MaxInt32/2), ctx: ctx, hangUp: hangUp,
		writer: out, answers: make(chan [][]int, 1),
	}
}

// listen reads the host's calls until its messages end.
func (l *link) listen(concurrency int) <-chan *call {
	calls := make(chan *call, concurrency+callsAhead)
	go func() {
		defer close(calls)
		for {
			next, err := l.read()
			switch {
			case err != nil:
				l.hangUp(err)
				return
			case next.Command != "task_ids":
				calls <- next
			case len(l.answers) == 0:
				l.answers <- next.Tasks
			default:
				l.hangUp(errors.New("the worker sent task ids that were not asked for"))
				return
			}
		}
	}()
	return calls
}

func (l *link) read() (*call, error) {
	frame, err := l.reader.Next()
	if err != nil {
		return nil, err
	}
	odd := frame.Tuples.Check(make([]string, frame.Tuples.Width()))
	for i := range odd {
		if tuple := frame.Tuples.At(i); !json.Valid(tuple) || tuple[0] != '[' {
			return nil, fmt.Errorf("bad message from the worker: %.100q is not a tuple", tuple)
		}
	}
	next := &call{singles: frame.Tuples.Width() == 1 && odd == nil}
	next.tuples.AppendRange(&frame.Tuples, 0, frame.Tuples.Len()) // the reader reuses its frame
	if err := json.Unmarshal(frame.Envelope, next); err != nil {
		return nil, fmt.Errorf("bad message from the worker: %w", err)
	}
	return next, nil
}

// err returns what broke the link, or nil if it is whole or was closed in order.
func (l *link) err() error {
	if err := context.Cause(l.ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (l *link) write(messages []byte) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if _, err := l.writer.Write(messages); err != nil {
		l.hangUp(fmt.Errorf("cannot write to the worker: %w", err))
	}
}

// send writes one message at once.
func (l *link) send(message protocol.Reply) error {
	text, err := json.Marshal(message)
	if err == nil {
		l.write(append(text, protocol.Terminator...))
	}
	return err
}

// ask calls write, which sends one emit that needs task ids, and waits for them.
func (l *link) ask(write func()) []int {
	l.asking.Lock()
	defer l.asking.Unlock()
	write()
	select {
	case tasks := <-l.answers:
		if len(tasks) > 0 {
			return tasks[0]
		}
	case <-l.ctx.Done():
	}
	return nil
}
