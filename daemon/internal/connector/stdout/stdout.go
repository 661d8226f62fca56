// Package stdout is the built-in `stdout`: a bolt that prints one JSON object for each tuple.
package stdout

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/terminal"
	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

// Name is what a topology calls the bolt.
const Name = "stdout"

// Builtins declares the bolt.
func Builtins() []component.Builtin {
	return []component.Builtin{{
		Name:    Name,
		Help:    "Prints one JSON object for each tuple.",
		Outputs: connector.NoOutputs,
		NewBolt: func(component.Options) component.Bolt { return &bolt{} },
	}}
}

// writing keeps the lines of different tasks apart.
var writing sync.Mutex

type bolt struct {
	connector.Sink
	ctx      context.Context
	file     *os.File
	terminal bool
	buffer   []byte
}

func (b *bolt) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	b.ctx, b.Task, b.Out = ctx, task, out
	// Go answers a broken pipe on descriptor 1 by killing the process, and on a copy with an error.
	descriptor, err := unix.FcntlInt(os.Stdout.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return component.BoltTraits{}, unwritable(err)
	}
	b.file, b.terminal = os.NewFile(uintptr(descriptor), "stdout"), term.IsTerminal(descriptor)
	return component.BoltTraits{}, nil
}

func (b *bolt) Process(call component.CallID, batch component.Batch) error {
	b.buffer = lines.AppendBatch(b.buffer[:0], b.Task, batch)
	if b.terminal {
		b.buffer = append(b.buffer[:0], terminal.JSON(string(b.buffer))...)
	}
	if err := b.Await(b.ctx, batch, b.write); err != nil {
		return err
	}
	return b.Done(call)
}

func (b *bolt) write() error {
	writing.Lock()
	defer writing.Unlock()
	if _, err := b.file.Write(b.buffer); err != nil {
		return unwritable(err)
	}
	return nil
}

func (b *bolt) Close() error {
	if b.file == nil {
		return nil
	}
	return b.file.Close()
}

func unwritable(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return component.FatalError{Err: fmt.Errorf("stdout was closed by its reader: %w", syscall.EPIPE)}
	}
	return component.FatalError{Err: fmt.Errorf("cannot print: %w", err)}
}
