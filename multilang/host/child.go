// Package host runs a child process as a spout or a bolt, in whichever gear the child chooses.
//
// One goroutine reads the child and reports to the worker. It flushes before each wait for more, so
// whatever arrives together travels on together, and it stops reading while a receiver is full.
// Writes never block, so a task-id answer cannot deadlock with that goroutine.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	jsoniter "github.com/json-iterator/go"

	"rainband/multilang/component"
	"rainband/multilang/process"
	"rainband/multilang/protocol"
)

// pystormFarewell is logged at every orderly stop, and reads like a fault.
const pystormFarewell = "Exiting because parent Storm process went away."

var envelopes = jsoniter.Config{CaseSensitive: true, UseNumber: true}.Froze()

// message is one message from the child. It is valid until the next is read.
type message struct {
	protocol.Reply
	tuples component.Tuples
}

// child is what spouts and bolts share: the process, its pipes and the messages legal at any time.
type child struct {
	task     *component.Task
	reporter component.Reporter
	process  *process.Process
	stdout   struct{ io.ReadCloser } // what reader reads; it may be replaced before serve
	reader   *protocol.Reader
	writer   *writer
	pidDir   string
	taskIDs  taskIDs // belongs to the reading goroutine

	// Owned by the reading goroutine.
	current    message
	lastError  string // the newest `error` message that no failure has taken as its cause
	startError string // the newest `error` message before serve, which has yet to be reported
	warned     map[string]bool

	closing  atomic.Bool
	finished chan struct{} // closed when the reading goroutine has ended
	cause    error         // why it ended
}

// startChild starts the process and completes the handshake. The acceptance is nil in the classic gear.
func startChild(ctx context.Context, argv []string, role string, task *component.Task, reporter component.Reporter) (*child, *protocol.Acceptance, error) {
	pidDir, err := os.MkdirTemp("", "rainband-pids-")
	if err != nil {
		return nil, nil, err
	}
	c := &child{task: task, reporter: reporter, pidDir: pidDir, warned: map[string]bool{}}
	env := append(slices.Clip(task.Env), protocol.ComponentEnv+"=1")
	c.process, err = process.Start(ctx, process.Spec{Argv: argv, Dir: task.Dir, Env: env, Log: task.Log})
	if err != nil {
		return nil, nil, errors.Join(err, os.Remove(pidDir))
	}
	c.writer = &writer{pipe: c.process.Stdin}
	c.stdout.ReadCloser = io.NopCloser(c.process.Stdout)
	c.reader = protocol.NewReader(&c.stdout, task.MaxMessageBytes)
	c.reader.Stray = func(text []byte) { task.Log.Info(string(text[:min(len(text), process.MaxLogLine)])) }
	accepted, err := c.handshake(role)
	if err != nil {
		return nil, nil, c.abandon(err)
	}
	if accepted == nil {
		c.taskIDs = newTaskIDs(c, argv)
	}
	return c, accepted, nil
}

// read returns the next message, having already acted on a log line, an error or a metric.
func (c *child) read() (*message, error) {
	frame, err := c.reader.Next()
	if err != nil {
		return nil, err
	}
	c.current = message{tuples: frame.Tuples}
	reply := &c.current.Reply
	if err := envelopes.Unmarshal(frame.Envelope, reply); err != nil {
		return nil, fmt.Errorf("it wrote a malformed message, %.200s: %w", frame.Envelope, err)
	}
	switch reply.Command {
	case "log":
		if text := fmt.Sprint(reply.Msg); !strings.HasSuffix(text, pystormFarewell) {
			c.task.Log.Log(context.Background(), logLevel(reply.Level), text)
		}
	case "metrics":
		c.recordMetric(reply)
	case "error":
		c.lastError = strings.TrimSpace(fmt.Sprint(reply.Msg))
		c.reportError()
	}
	return &c.current, nil
}

// reportError passes on the newest error. During the start it waits, since a failed start quotes it.
func (c *child) reportError() {
	switch {
	case c.finished == nil:
		c.reportStartError()
		c.startError = c.lastError
	case !c.closing.Load(): // libraries report the end of stdin as an error
		c.reporter.Error(errors.New(c.lastError))
	}
}

func (c *child) reportStartError() {
	if c.startError != "" {
		c.reporter.Error(errors.New(c.startError))
	}
}

func logLevel(level any) slog.Level {
	switch level {
	case json.Number("0"), json.Number("1"):
		return slog.LevelDebug
	case json.Number("3"):
		return slog.LevelWarn
	case json.Number("4"):
		return slog.LevelError
	}
	return slog.LevelInfo
}

func (c *child) recordMetric(reply *protocol.Reply) {
	value := 1.0
	if reply.Params != nil {
		number, _ := reply.Params.(json.Number)
		var err error
		if value, err = number.Float64(); err != nil {
			c.warnOnce("ignoring a metric whose value is not a number")
			return
		}
	}
	if reply.Kind == "gauge" {
		c.reporter.Gauge(reply.Name, value)
	} else {
		c.reporter.Count(reply.Name, value)
	}
}

func (c *child) warnOnce(warning string) {
	if !c.warned[warning] && len(c.warned) < 100 {
		c.warned[warning] = true
		c.task.Log.Warn(warning)
	}
}

// other takes a message that a gear has no use for.
func (c *child) other(m *message) {
	switch m.Command {
	case "log", "metrics", "error":
	default:
		c.warnOnce(fmt.Sprintf("ignoring the unknown command %.40q", m.Command))
	}
}

// serve hands each message to handle, in a new goroutine, until the child ends or breaks the protocol.
func (c *child) serve(handle func(*message) error, flush func()) {
	c.finished = make(chan struct{})
	c.reportStartError()
	c.reader.BeforeWait = flush
	go func() {
		defer close(c.finished)
		defer c.stdout.Close()
		var err error
		for err == nil {
			var m *message
			if m, err = c.read(); err == nil {
				err = handle(m)
			}
		}
		flush()
		if c.cause = c.explain(err); !c.closing.Load() {
			c.reporter.Crash(c.cause)
		}
	}()
}

// explain ends the child, and says what became of it.
func (c *child) explain(err error) error {
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("`%s` broke the protocol: %w", c.process.Kill().Command, err)
	}
	select {
	case <-c.process.Exited():
	case <-time.After(max(c.task.StopGrace, time.Second)):
		return fmt.Errorf("it closed its stdout: %w", c.process.Kill())
	}
	exit := c.process.Kill()
	if c.lastError != "" && !strings.Contains(exit.Stderr, c.lastError) {
		return fmt.Errorf("%w\nits last error:\n%s", exit, c.lastError)
	}
	return exit
}

// abandon cleans up after a child that did not start.
func (c *child) abandon(err error) error {
	err = c.explain(err)
	if exit, ok := errors.AsType[*process.ExitError](err); ok && exit.State != nil && exit.State.Success() {
		err = fmt.Errorf("%w\nIt never answered the handshake. A component's file ends by running it, as in MyBolt().run(); "+
			"a program that just reads or prints lines goes under `pipe`, not `run`", err)
	}
	return errors.Join(err, os.RemoveAll(c.pidDir))
}

func (c *child) close() error {
	c.closing.Store(true)
	_ = c.process.Stdin.Close()
	select {
	case <-c.finished: // its last words have been read
	case <-time.After(c.task.StopGrace):
		c.process.Terminate(c.task.StopGrace)
		<-c.finished
	}
	return os.RemoveAll(c.pidDir)
}

func (m *message) emission(wantTasks bool) component.Emission {
	return component.Emission{Stream: m.Stream, Task: m.Task, Tuples: m.tuples, WantTasks: wantTasks}
}

// classicEmission follows Storm: task ids are sent unless declined, and never for a direct emit.
func (m *message) classicEmission() (component.Emission, error) {
	if m.tuples.Len() != 1 {
		return component.Emission{}, errors.New("an emit has no `tuple`")
	}
	return m.emission(m.Task == 0 && (m.NeedTaskIDs == nil || *m.NeedTaskIDs)), nil
}

func (m *message) batchedEmission() component.Emission {
	return m.emission(m.NeedTaskIDs != nil && *m.NeedTaskIDs)
}
