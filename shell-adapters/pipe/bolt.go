package pipe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/process"
)

// callTime is long enough to make up for the start of a slow interpreter.
const callTime = time.Second

// NewBolt returns a bolt that runs its command once for each batch, or once in all with ScopeAll.
func NewBolt(spec Spec) component.Bolt {
	spec.In = cmp.Or(spec.In, Text)
	if spec.Scope == ScopeAll {
		return &wholeBolt{batchBolt: batchBolt{spec: spec}}
	}
	return &batchBolt{spec: spec}
}

type batchBolt struct {
	spec   Spec
	script *script
	task   *component.Task
	out    component.BoltOutput

	ctx    context.Context
	cancel context.CancelFunc
	calls  sync.WaitGroup
}

func (b *batchBolt) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	b.task, b.out = task, out
	b.ctx, b.cancel = context.WithCancel(ctx)
	if err := b.check(); err != nil {
		return component.BoltTraits{}, component.FatalError{Err: err}
	}
	return component.BoltTraits{Concurrent: true, CallTime: callTime}, b.script.findPrograms(ctx, task)
}

func (b *batchBolt) check() (err error) {
	b.script, err = checkBolt(b.spec, func(path string) string {
		if !filepath.IsAbs(path) {
			path = filepath.Join(b.task.Dir, path)
		}
		text, _ := os.ReadFile(path) // the command itself reports a missing file
		return string(text)
	})
	if err != nil {
		return err
	}
	for _, edge := range b.task.Inputs {
		if err := checkWidth(b.spec.In, "the input "+edge.From, b.task.Sources[edge.From][edge.Stream]); err != nil {
			return err
		}
	}
	if len(b.task.Outputs) == 0 {
		return nil
	}
	return checkOutputs(b.spec, b.task.Outputs[component.DefaultStream])
}

func (b *batchBolt) Process(call component.CallID, batch component.Batch) error {
	b.calls.Go(func() {
		if input, ids := encodeBatch(b.spec.In, b.task, batch, b.out); len(ids) > 0 {
			err := b.filter(call, bytes.NewReader(input), component.Anchoring{All: ids})
			if b.ctx.Err() != nil {
				return // the worker settles the calls of a life that it cut short
			}
			if err != nil {
				b.out.Fail(err, ids...)
			}
		}
		b.done(call, nil)
	})
	return nil
}

// filter runs the command over input, and emits its output if all went well.
func (b *batchBolt) filter(call component.CallID, input io.Reader, anchoring component.Anchoring) error {
	held := &output{dir: b.task.DataDir}
	defer held.discard()
	if err := b.run(input, held); err != nil {
		return err
	}
	return held.each(func(tuples component.Tuples) error {
		b.out.Emit(component.Emission{Tuples: tuples}, anchoring)
		b.out.Progress(call, 0)
		b.out.Flush()
		return b.ctx.Err()
	})
}

func (b *batchBolt) run(input io.Reader, held *output) error {
	running, err := b.script.start(b.ctx, process.Spec{
		Argv: bashArgv(b.script.noted), Dir: b.task.Dir, Env: b.task.Env, Log: b.task.Log,
	})
	if err != nil {
		return err
	}
	defer running.release()
	fed := make(chan error, 1)
	go func() { fed <- feed(running.Stdin, input) }()
	if err := held.collect(running.Stdout, b.task.MaxMessageBytes, b.decoder()); err != nil {
		return fmt.Errorf("`%s`: %w", b.spec.Command, err)
	}
	return cmp.Or(running.verdict(), <-fed)
}

// feed writes a command's input. A command may stop reading, so only a failure to read is an error.
func feed(stdin io.WriteCloser, input io.Reader) error {
	defer func() { _ = stdin.Close() }()
	block := make([]byte, 64<<10)
	for {
		count, err := input.Read(block)
		if _, refused := stdin.Write(block[:count]); refused != nil || errors.Is(err, io.EOF) {
			return nil //nolint:nilerr // see above
		} else if err != nil {
			return err
		}
	}
}

// decoder logs the lines of a command that has no outputs.
func (b *batchBolt) decoder() func(*component.Tuples, []byte) error {
	if len(b.task.Outputs) > 0 {
		return newDecoder(b.spec, b.task.Outputs[component.DefaultStream]).decode
	}
	return func(_ *component.Tuples, line []byte) error {
		b.task.Log.Info(string(line[:min(len(line), process.MaxLogLine)]))
		return nil
	}
}

func (b *batchBolt) done(call component.CallID, err error) {
	b.out.Done(call, err)
	b.out.Flush()
}

func (b *batchBolt) Tick(call component.CallID) error {
	b.done(call, nil)
	return nil
}

func (b *batchBolt) Finish(call component.CallID) error { return b.Tick(call) }

func (b *batchBolt) Close() error {
	if b.cancel != nil {
		b.cancel()
	}
	b.calls.Wait()
	return nil
}
