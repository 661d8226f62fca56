package pipe

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

const (
	// blockBytes is how much is emitted at once.
	blockBytes = 256 << 10
	// heldBlocks is how many blocks stay in memory; later ones go to disk.
	heldBlocks = 32
)

// output holds the tuples of a run until it is known to have succeeded.
type output struct {
	dir     string
	blocks  []component.Tuples
	spill   *os.File // has no name, so a crash leaves nothing behind
	spilled *bufio.Writer
}

// collect decodes all that a command prints.
func (o *output) collect(stdout io.Reader, limit int, decode func(*component.Tuples, []byte) error) error {
	reader := lines.NewReader(stdout, limit)
	reader.Exact = true
	var block component.Tuples
	for {
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return o.keep(&block)
		} else if err != nil {
			return err
		}
		if line.Flaw == nil {
			line.Flaw = decode(&block, line.Text)
		}
		if line.Flaw != nil {
			return fmt.Errorf("line %d of the output, %.120q: %w", line.Number, line.Text, line.Flaw)
		}
		if count, size := block.Len(), block.Size(); size >= blockBytes {
			if err := o.keep(&block); err != nil {
				return err
			}
			if len(o.blocks) < heldBlocks { // the next block is likely to be as full
				block.Grow(count+count/8, blockBytes)
			}
		}
	}
}

// keep takes the tuples out of block.
func (o *output) keep(block *component.Tuples) error {
	if block.Len() == 0 {
		return nil
	}
	if len(o.blocks) < heldBlocks {
		o.blocks, *block = append(o.blocks, *block), component.Tuples{}
		return nil
	}
	if o.spill == nil {
		if err := o.openSpill(); err != nil {
			return err
		}
	}
	for i := range block.Len() { // Flush reports a failed write
		_, _ = o.spilled.Write(block.At(i))
		_ = o.spilled.WriteByte('\n')
	}
	block.Reset()
	return o.spilled.Flush()
}

func (o *output) openSpill() (err error) {
	if err := os.MkdirAll(o.dir, 0o700); err != nil {
		return err
	}
	if o.spill, err = os.CreateTemp(o.dir, "output"); err != nil {
		return err
	}
	o.spilled = bufio.NewWriterSize(o.spill, blockBytes)
	return os.Remove(o.spill.Name())
}

// each passes on the tuples in order, a block at a time.
func (o *output) each(emit func(component.Tuples) error) error {
	for _, block := range o.blocks {
		if err := emit(block); err != nil {
			return err
		}
	}
	if o.spill == nil {
		return nil
	}
	reader := lines.NewReader(io.NewSectionReader(o.spill, 0, math.MaxInt64), math.MaxInt32)
	var block component.Tuples
	for {
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return emit(block)
		} else if err != nil {
			return err
		}
		if block.Size() >= blockBytes {
			if err := emit(block); err != nil {
				return err
			}
			block.Reset()
		}
		if err := block.Append(line.Text); err != nil {
			return err
		}
	}
}

func (o *output) discard() {
	if o.spill != nil {
		_ = o.spill.Close()
	}
}
