package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rainband/multilang/process"
	"rainband/multilang/protocol"
	"rainband/multilang/sdk/transcript"
)

const bigLength = 10_000_000

// player plays one scenario. It reads from the child only while a step waits, so a run is repeatable.
type player struct {
	program Program
	folder  string
	role    string

	child    *process.Process
	wire     *transcript.Wire
	ledger   *transcript.Ledger
	exchange exchange
	// events is what has happened and no step has expected yet.
	events []transcript.Event
	// ids gives what the spout wrote for each id that the scenario names.
	ids   map[string]json.RawMessage
	stray string
	// stderr is text that the program must have written by its exit.
	stderr []string
}

func play(ctx context.Context, program Program, scenario Scenario) (outcome Outcome) {
	outcome.Scenario = scenario.Name
	folder, err := os.MkdirTemp("", "rainband-check-")
	if outcome.Err = err; err != nil {
		return outcome
	}
	defer os.RemoveAll(folder)
	p := &player{program: program, folder: folder, ids: map[string]json.RawMessage{}}
	outcome.Err = p.play(ctx, scenario.steps)
	if p.child != nil {
		outcome.Stderr = p.child.Kill().Stderr
	}
	outcome.Exchange = p.exchange.lines
	return outcome
}

func (p *player) play(ctx context.Context, steps []step) error {
	ctx, cancel := context.WithCancelCause(ctx) // cancelling kills the child, which ends any wait
	defer cancel(nil)
	watchdog := time.AfterFunc(p.program.Timeout, func() { cancel(fmt.Errorf("nothing came in %v", p.program.Timeout)) })
	defer watchdog.Stop()
	if steps[len(steps)-1].verb != "exit" {
		steps = append(steps[:len(steps):len(steps)], step{verb: "exit"})
	}
	for _, next := range steps {
		watchdog.Reset(p.program.Timeout)
		err := p.take(ctx, next)
		switch {
		case p.stray != "":
			err = fmt.Errorf("stdout must carry only messages, but it had %.100q", p.stray)
		case err == nil:
			continue
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case errors.Is(err, io.EOF):
			err = fmt.Errorf("its stdout ended (%v)", p.child.Stop(time.Second).State)
		}
		if next.line == 0 {
			return fmt.Errorf("at the end of its stdin: %w", err)
		}
		return fmt.Errorf("line %d: %s\n%w", next.line, next.text, err)
	}
	return nil
}

func (p *player) take(ctx context.Context, next step) error {
	keys := p.expand(next.keys)
	switch next.verb {
	case "start":
		return p.start(ctx, next.word, keys)
	case "accepts":
		return p.accepts(keys)
	case "send":
		return p.send(next.word, keys)
	case "pull":
		return p.pull(keys)
	case "gate":
		return os.WriteFile(p.gate(), nil, 0o600)
	case "stderr":
		p.stderr = append(p.stderr, "")
		return json.Unmarshal(keys["text"], &p.stderr[len(p.stderr)-1])
	case "exit":
		return p.awaitExit(number(keys, "status", 0))
	}
	for range number(keys, "times", 1) {
		if err := p.expect(transcript.Kind(next.verb), keys); err != nil {
			return err
		}
	}
	return nil
}

func (p *player) gate() string { return filepath.Join(p.folder, "gate") }

// expand returns a copy of keys with $GATE and $BIG filled in.
func (p *player) expand(keys map[string]json.RawMessage) map[string]json.RawMessage {
	gate, _ := json.Marshal(p.gate()) // a string always encodes
	expanded := map[string]json.RawMessage{}
	for key, value := range keys {
		if bytes.Contains(value, []byte("$BIG")) {
			value = bytes.ReplaceAll(value, []byte("$BIG"), bytes.Repeat([]byte("123456789é"), bigLength/10))
		}
		expanded[key] = bytes.ReplaceAll(value, []byte(`"$GATE"`), gate)
	}
	return expanded
}

func (p *player) start(ctx context.Context, kind string, keys map[string]json.RawMessage) (err error) {
	// The plainest locale shows up a library that depends on one.
	if p.child, err = p.program.start(ctx, kind, "RAINBAND_COMPONENT=1", "LC_ALL=C", "PYTHONUNBUFFERED="); err != nil {
		return err
	}
	if p.role = protocol.RoleBolt; strings.HasSuffix(kind, "spout") {
		p.role = protocol.RoleSpout
	}
	hello := handshake(p.role, p.folder)
	offer := protocol.Offer{
		Version: protocol.Version, Role: p.role, Pinned: []string{},
		Concurrency: number(keys, "concurrency", 1), ProgressMS: number(keys, "progress_ms", 100),
		State: keys["state"] != nil, Window: keys["window"] != nil, Position: keys["position"],
	}
	if kind == "stateful" || kind == "windowed" {
		byValue := protocol.Grouping{Type: "FIELDS", Fields: []string{"value"}}
		hello.Context.Sources["source"] = map[string]protocol.Grouping{"default": byValue, "side": byValue, "single": byValue}
	}
	for key, value := range keys {
		hello.Conf[key] = value
	}
	p.ledger = &transcript.Ledger{
		Record:    func(event transcript.Event) { p.events = append(p.events, event) },
		Outputs:   hello.Context.OutputFields,
		Receivers: func(string) []int { return []int{4, 5} },
	}
	from, to := io.TeeReader(p.child.Stdout, p.exchange.side("<")), io.MultiWriter(p.exchange.side(">"), p.child.Stdin)
	p.wire = transcript.NewWire(from, to, p.ledger)
	p.wire.Reader.Stray = func(text []byte) { p.stray += string(text) }
	return p.wire.Greet(hello, offer)
}

func handshake(role, pidDir string) protocol.Handshake {
	toSink := map[string]protocol.Grouping{"sink": {Type: "ALL"}}
	context := protocol.Context{
		TaskID: 3, ComponentID: "subject", Components: map[int]string{2: "source", 3: "subject", 4: "sink", 5: "sink"},
		Streams:      []string{"default", "other", "pair"},
		OutputFields: map[string][]string{"default": {"value"}, "other": {"value"}, "pair": {"op", "value"}},
		Targets:      map[string]map[string]protocol.Grouping{"default": toSink, "other": toSink, "pair": toSink},
		Sources:      map[string]map[string]protocol.Grouping{},
		SourceFields: map[string]map[string][]string{},
	}
	if role == protocol.RoleBolt {
		context.Sources["source"] = map[string]protocol.Grouping{"default": {Type: "SHUFFLE"}, "side": {Type: "SHUFFLE"}, "single": {Type: "SHUFFLE"}}
		context.SourceFields["source"] = map[string][]string{"default": {"op", "value"}, "side": {"op", "value"}, "single": {"value"}}
	}
	conf := map[string]any{"topology.name": "conformance", "rainband.message.max.bytes": 64 << 20}
	return protocol.Handshake{Conf: conf, PidDir: pidDir, Context: context}
}

func (p *player) accepts(keys map[string]json.RawMessage) error {
	for p.wire.Accepted == nil {
		if err := p.wire.Receive(); err != nil {
			return err
		}
	}
	if p.wire.Accepted.Role != p.role {
		return fmt.Errorf("it answered as a %q, not as a %q", p.wire.Accepted.Role, p.role)
	}
	return mismatch(p.wire.Accepted, keys)
}

func (p *player) send(command string, keys map[string]json.RawMessage) (err error) {
	if err := p.accepts(nil); err != nil {
		return err
	}
	message := map[string]any{"command": command}
	if command == "batch" {
		message["comp"], message["stream"], message["task"] = "source", "default", 2
	}
	for key, value := range keys {
		if message[key] = value; key == "acks" || key == "fails" {
			if message[key], err = p.sentIDs(value); err != nil {
				return err
			}
		}
	}
	if p.wire.Accepted.Flat && string(keys["stream"]) == `"single"` {
		delete(message, "tuples")
		if message["values"], err = flatten(keys["tuples"]); err != nil {
			return err
		}
	}
	return p.wire.Call(message)
}

// flatten returns the values of a list of tuples.
func flatten(list json.RawMessage) ([]json.RawMessage, error) {
	var tuples [][]json.RawMessage
	err := json.Unmarshal(list, &tuples)
	return slices.Concat(tuples...), err
}

// pull allows for a spout that closes a call early, as it may whenever its time is up.
func (p *player) pull(keys map[string]json.RawMessage) error {
	const most = 50
	first := number(keys, "call", 0)
	for call := first; call < first+most; call++ {
		keys["call"] = fmt.Append(nil, call)
		if err := p.send("next", keys); err != nil {
			return err
		}
		done, err := p.await(func(event transcript.Event) bool { return event.Kind == transcript.Done })
		if err != nil || done.End {
			return err
		}
	}
	return fmt.Errorf("none of %d answers had \"end\": true", most)
}

func (p *player) awaitExit(status int) error {
	if status == 0 {
		_ = p.child.Stdin.Close() // an early exit shows below
	}
	for {
		if err := p.wire.Receive(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	exit := p.child.Wait()
	if exit.State.ExitCode() != status {
		return fmt.Errorf("it ended with %v, not exit status %d", exit.State, status)
	}
	if status != 0 && p.wire.Accepted != nil && p.role == protocol.RoleBolt {
		return errors.New("it answered the handshake although its initialisation failed")
	}
	for _, text := range p.stderr {
		if !strings.Contains(exit.Stderr, text) {
			return fmt.Errorf("its stderr lacks %q", text)
		}
	}
	return p.leftOver()
}
