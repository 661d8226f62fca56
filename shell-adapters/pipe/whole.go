package pipe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

const signOfLife = 200 * time.Millisecond

// wholeBolt gathers its input in a file that outlives it, and runs the command when the input ends.
type wholeBolt struct {
	batchBolt
	input    *os.File
	size     int64
	finished bool
}

func (w *wholeBolt) Open(ctx context.Context, task *component.Task, out component.BoltOutput) (component.BoltTraits, error) {
	traits, err := w.batchBolt.Open(ctx, task, out)
	if err != nil {
		return traits, err
	}
	if err := checkUndivided(task); err != nil {
		return traits, component.FatalError{Err: err}
	}
	traits.Finish = true
	return traits, w.openInput()
}

// checkUndivided refuses to run a command over a share of the input that chance decides.
func checkUndivided(task *component.Task) error {
	for _, edge := range task.Inputs {
		switch edge.Grouping {
		case component.Fields, component.Global, component.All, component.Direct:
		default:
			if task.Count > 1 {
				return fmt.Errorf("with `scope: all`, each of %d tasks would see only some of %s: "+
					"use one task, or the fields or global grouping", task.Count, edge.From)
			}
		}
	}
	return nil
}

// openInput takes over what an earlier life acked, less any line that it left unfinished.
func (w *wholeBolt) openInput() (err error) {
	if err := os.MkdirAll(w.task.DataDir, 0o700); err != nil {
		return err
	}
	if w.input, err = os.OpenFile(filepath.Join(w.task.DataDir, "pipe-input"), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	info, err := w.input.Stat()
	if err != nil {
		return err
	}
	if w.size, err = lines.TailStart(w.input, info.Size()); err != nil {
		return err
	}
	return w.input.Truncate(w.size)
}

func (w *wholeBolt) Process(call component.CallID, batch component.Batch) error {
	text, _ := encodeBatch(w.spec.In, w.task, batch, w.out)
	_, err := w.input.WriteAt(text, w.size)
	if err == nil {
		err = w.input.Sync()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot keep the input for `scope: all`: %w", err), w.input.Truncate(w.size))
	}
	w.size += int64(len(text))
	w.done(call, nil)
	return nil
}

// Finish has no time limit, since the time that the command needs grows with the whole input.
func (w *wholeBolt) Finish(call component.CallID) error {
	if w.size == 0 && w.task.Index > 0 { // or every idle task of `wc -l` would add a 0
		return w.Tick(call)
	}
	result := make(chan error, 1)
	go func() { result <- w.filter(call, io.NewSectionReader(w.input, 0, w.size), component.Anchoring{}) }()
	for {
		select {
		case err := <-result:
			w.finished = err == nil
			w.done(call, err)
			return nil
		case <-time.After(signOfLife):
			w.out.Progress(call, 0)
		}
	}
}

func (w *wholeBolt) Close() error {
	if w.input == nil {
		return w.batchBolt.Close()
	}
	var removeErr error
	if w.finished && w.ctx.Err() == nil {
		removeErr = os.Remove(w.input.Name())
	}
	return errors.Join(w.batchBolt.Close(), w.input.Close(), removeErr)
}
