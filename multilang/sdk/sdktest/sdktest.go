// Package sdktest runs a spout or a bolt inside a test, through the same code that runs it under a worker.
//
//	bolt := sdktest.StartBolt(t, Split{}, sdktest.Options{Fields: []string{"line"}})
//	got := bolt.Process([]any{"a b"})
//	// got.Tuples() is []string{`["a"]`, `["b"]`}, and got.Acked is []int{1}
package sdktest

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"testing"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/protocol"
	"rainband/multilang/sdk"
	"rainband/multilang/sdk/transcript"
)

// Options describes the surroundings of the component under test. All of it is optional.
type Options struct {
	// Fields names the values of a bolt's inputs, which come From a component on a Stream.
	Fields       []string
	From, Stream string
	// Outputs, if set, makes an emit fail unless it fits the fields of one of these streams.
	Outputs map[string][]string
	Conf    map[string]any
	// Receivers is the answer when the component asks which tasks received an emit.
	Receivers []int
	// State and Window give a bolt what those keys of a topology do.
	State, Window bool
	// Position, if set, is where a resumable spout seeks to.
	Position any
}

// Result is what a component did during one call. Inputs are numbered from 1, across calls.
type Result struct {
	Emits []transcript.Event
	Acked []int
	// Failed and Rejected give the reason for each input.
	Failed, Rejected map[int]string
	Logs, Errors     []string
	// Metrics holds the sum of each counter and the last value of each gauge.
	Metrics map[string]float64
	// Ended says that a spout has no more input.
	Ended    bool
	position sdk.Value
	// Err is the error of a tick, of Finish, or that ended a spout.
	Err error
}

// Tuples returns the JSON text of each emitted tuple.
func (r Result) Tuples() []string {
	var tuples []string
	for _, emit := range r.Emits {
		tuples = append(tuples, string(emit.Values))
	}
	return tuples
}

func (r *Result) record(event transcript.Event) {
	switch event.Kind {
	case transcript.Emit:
		r.Emits = append(r.Emits, event)
	case transcript.Ack:
		r.Acked = append(r.Acked, int(event.Input))
	case transcript.Fail:
		r.Failed[int(event.Input)] = event.Text
	case transcript.Reject:
		r.Rejected[int(event.Input)] = event.Text
	case transcript.Log:
		r.Logs = append(r.Logs, event.Text)
	case transcript.Counter:
		r.Metrics[event.Name] += event.Number
	case transcript.Gauge:
		r.Metrics[event.Name] = event.Number
	case transcript.Done:
		if r.Ended, r.position = event.End, sdk.Value(event.Position); event.Text != "" {
			r.Err = errors.New(event.Text)
		}
	case transcript.Error, transcript.Misuse, transcript.Crash:
		r.Errors = append(r.Errors, event.Text)
	case transcript.Extend, transcript.State, transcript.Forget:
	}
}

// session is one life of a component.
type session struct {
	t       testing.TB
	options Options
	ledger  *transcript.Ledger
	wire    *transcript.Wire
	keeper  *transcript.Keeper
	result  Result
	calls   int
}

func start(t testing.TB, role string, options Options, serve func(io.Reader, io.Writer) error) *session {
	t.Helper()
	options.From, options.Stream = cmp.Or(options.From, "source"), cmp.Or(options.Stream, component.DefaultStream)
	s := &session{t: t, options: options}
	s.take()
	s.ledger = &transcript.Ledger{
		Record: s.result.record, Outputs: options.Outputs, Receivers: func(string) []int { return options.Receivers },
	}
	s.keeper = &transcript.Keeper{Record: s.result.record, Saved: map[string]json.RawMessage{}}
	if options.State {
		s.ledger.Record = s.keeper.Note
	}
	offer := protocol.Offer{Version: protocol.Version, Role: role, Concurrency: 1, ProgressMS: 100, State: options.State, Window: options.Window}
	if options.Position != nil {
		offer.Position = s.encode(options.Position)
	}
	childIn, hostOut := io.Pipe()
	hostIn, childOut := io.Pipe()
	s.wire = transcript.NewWire(hostIn, hostOut, s.ledger)
	go func() {
		err := serve(childIn, childOut)
		childOut.CloseWithError(err)
		childIn.CloseWithError(err)
	}()
	t.Cleanup(func() {
		_ = hostOut.Close()
		if _, err := io.Copy(io.Discard, hostIn); err != nil && s.result.Err == nil {
			t.Errorf("closing the %s: %v", role, err)
		}
	})
	err := s.wire.Greet(protocol.Handshake{Conf: options.Conf, Context: protocol.Context{
		TaskID: 1, ComponentID: role, Components: map[int]string{1: role, 2: options.From}, OutputFields: options.Outputs,
		SourceFields: map[string]map[string][]string{options.From: {options.Stream: options.Fields}},
	}}, offer)
	for err == nil && s.wire.Accepted == nil {
		err = s.wire.Receive()
	}
	if s.result.Err = err; err != nil {
		t.Fatalf("starting the %s: %v", role, err)
	}
	return s
}

func (s *session) encode(value any) json.RawMessage {
	text, err := json.Marshal(value)
	if err != nil {
		s.t.Fatalf("encoding %v: %v", value, err)
	}
	return text
}

// take returns the result so far, and starts the next.
func (s *session) take() Result {
	taken := s.result
	s.result = Result{Failed: map[int]string{}, Rejected: map[int]string{}, Metrics: map[string]float64{}}
	return taken
}

// call makes a call and waits for it to be closed.
func (s *session) call(message map[string]any) Result {
	s.calls++
	message["call"] = s.calls
	if err := s.wire.Call(message); err != nil {
		s.t.Fatalf("calling the component: %v", err)
	}
	return s.await(func(calls, _ int) bool { return calls == 0 })
}

func (s *session) await(settled func(calls, inputs int) bool) Result {
	for !settled(s.ledger.Open()) {
		if err := s.wire.Receive(); err != nil {
			s.result.Err = err
			return s.result // kept, so that the cleanup knows that the test has seen the error
		}
	}
	return s.take()
}

// Bolt drives a bolt. It is closed when the test ends.
type Bolt struct {
	session *session
	inputs  int
}

// StartBolt initialises a bolt, and ends the test if that fails.
func StartBolt(t testing.TB, bolt sdk.Bolt, options Options) *Bolt {
	t.Helper()
	serve := func(in io.Reader, out io.Writer) error { return sdk.ServeBolt(bolt, in, out) }
	return &Bolt{session: start(t, protocol.RoleBolt, options, serve)}
}

// Process hands the bolt tuples, as one batch.
func (b *Bolt) Process(tuples ...[]any) Result {
	return b.feed(component.InputBatch, tuples...)
}

// ProcessWindow hands the bolt one window, which counts as one input.
func (b *Bolt) ProcessWindow(key any, start, end time.Time, tuples ...[]any) Result {
	options := b.session.options
	window := []any{key, nil, nil, [][]any{{options.From, options.Stream, 2, append([][]any{}, tuples...)}}}
	for i, bound := range []time.Time{start, end} {
		if !bound.IsZero() {
			window[i+1] = bound.UnixMilli()
		}
	}
	return b.feed(component.WindowBatch, window)
}

// State returns what is saved of the bolt's state, with keys and values as JSON text.
func (b *Bolt) State() map[string]string {
	state := map[string]string{}
	for key, value := range b.session.keeper.Saved {
		state[key] = string(value)
	}
	return state
}

// Restore gives a key a value, as if an earlier run had saved it.
func (b *Bolt) Restore(key, value any) {
	b.session.keeper.Put(b.session.encode(key), b.session.encode(value))
	b.correct()
}

// Expire lets a key of the state outlive its ttl.
func (b *Bolt) Expire(key any) Result {
	s := b.session
	value := s.keeper.Saved[string(component.Canonical(s.encode(key)))]
	if value == nil {
		s.t.Fatalf("the state has no key %v", key)
	}
	s.keeper.Put(s.encode(key), nil)
	if b.correct(); !s.wire.Accepted.Expired {
		return s.take()
	}
	return b.feed(component.ExpiredBatch, []any{key, value})
}

func (b *Bolt) correct() []component.TupleID {
	undone, err := b.session.keeper.Correct(b.session.wire)
	if err != nil {
		b.session.t.Fatalf("setting the state: %v", err)
	}
	return undone
}

func (b *Bolt) feed(kind component.BatchKind, tuples ...[]any) Result {
	b.inputs += len(tuples)
	return b.deliver(kind, b.inputs-len(tuples)+1, tuples)
}

func (b *Bolt) deliver(kind component.BatchKind, first int, tuples [][]any) Result {
	options := b.session.options
	result := b.session.call(map[string]any{
		"command": "batch", "kind": kind, "first": first, "comp": options.From, "stream": options.Stream, "task": 2,
		"tuples": append([][]any{}, tuples...),
	})
	for _, id := range b.correct() {
		b.session.result = result
		result = b.deliver(kind, int(id), tuples[int(id)-first:][:1])
	}
	return result
}

func (b *Bolt) call(command string) Result {
	defer b.correct()
	return b.session.call(map[string]any{"command": command})
}

// Tick gives the bolt a tick.
func (b *Bolt) Tick() Result { return b.call("tick") }

// Finish tells the bolt that its inputs have ended.
func (b *Bolt) Finish() Result { return b.call("finish") }

// Settle waits for a bolt that acks from its own goroutines to settle every input.
func (b *Bolt) Settle() Result {
	return b.session.await(func(_, inputs int) bool { return inputs == 0 })
}

// Spout drives a spout. It is closed when the test ends.
type Spout struct{ session *session }

// StartSpout initialises and activates a spout, and ends the test if that fails.
func StartSpout(t testing.TB, spout sdk.Spout, options Options) *Spout {
	t.Helper()
	serve := func(in io.Reader, out io.Writer) error { return sdk.ServeSpout(spout, in, out) }
	s := start(t, protocol.RoleSpout, options, serve)
	if s.result = s.call(map[string]any{"command": "activate"}); s.result.Err != nil {
		t.Fatalf("activating the spout: %v", s.result.Err)
	}
	return &Spout{s}
}

// Next asks for tuples until the spout has emitted count, or has ended, or has none ready.
func (s *Spout) Next(count int) Result {
	for {
		had := len(s.session.result.Emits)
		result := s.session.call(map[string]any{"command": "next", "max": count - had})
		if len(result.Emits) == had || len(result.Emits) >= count || result.Ended || result.Err != nil {
			return result
		}
		s.session.result = result
	}
}

// Position returns the position that a checkpoint would save now, and ends the test if that fails.
func (s *Spout) Position() sdk.Value {
	result := s.session.call(map[string]any{"command": "position"})
	if s.session.result = result; result.Err != nil {
		s.session.t.Fatalf("asking for the position: %v", result.Err)
	}
	return result.position
}

// Ack tells the spout that tuples were processed.
func (s *Spout) Ack(ids ...any) Result {
	return s.session.call(map[string]any{"command": "next", "acks": ids})
}

// Fail tells the spout that tuples failed.
func (s *Spout) Fail(ids ...any) Result {
	return s.session.call(map[string]any{"command": "next", "fails": ids})
}
