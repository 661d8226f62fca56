package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"rainband/daemon/internal/durable"
	"rainband/multilang/component"
	"rainband/multilang/formats"
	"rainband/shell-adapters/lines"
)

// rememberedWriters bounds a ledger. Each fresh run adds writers, and none says when it is gone for good.
const rememberedWriters = 1024

// progress is how far a writer has got with its latest publication.
type progress struct {
	Writer   string   `json:"writer"`
	Sequence uint64   `json:"sequence"`
	Attempt  *attempt `json:"attempt,omitempty"` // nil once all of it is in the file
}

// attempt is a write that may have been cut short. The first Done bytes of the publication were
// already in the file, and whatever it added lies between Start and End.
type attempt struct {
	Done  int   `json:"done"`
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// ledger is the hidden file, beside an output file, that makes publishing idempotent. A write is
// announced in it first, so that after a crash its writer can see how much arrived and add only the
// rest. The output file's lock covers it.
type ledger struct {
	path    string
	Writers []progress `json:"writers"` // the most recent last
}

// Publish opens the file anew each time, so that the ledger always describes the file at the path.
func (b *bolt) Publish(ctx context.Context, publication component.Publication) error {
	var text []byte
	for _, batch := range publication.Batches {
		text = lines.AppendBatch(text, b.Task, batch)
	}
	result := make(chan error, 1)
	go func() { result <- publish(b.path, publication.Writer, publication.Sequence, text, b.reportLocked) }()
	select {
	case err := <-result:
		if err != nil {
			return b.unwritable(err)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func publish(path, writer string, sequence uint64, text []byte, blocked func()) (err error) {
	file, err := openAppender(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.close()) }() // which also unlocks
	if !file.regular {
		return file.append(text)
	}
	file.blocked = blocked
	if err := file.lockExclusive(); err != nil {
		return err
	}
	record, err := readLedger(path)
	if err != nil {
		return err
	}
	own := record.take(writer)
	if own.Sequence > sequence || own.Sequence == sequence && own.Attempt == nil && own.Writer != "" {
		return nil
	}
	if own.Sequence < sequence {
		own.Attempt = nil
	}
	next, err := file.nextAttempt(own.Attempt, text)
	if err != nil {
		return err
	}
	record.fence(next.Start)
	if err := record.save(progress{writer, sequence, next}); err != nil {
		return err
	}
	if _, err := file.file.Write(text[next.Done:]); err != nil {
		return err
	}
	if err := file.sync(); err != nil {
		return err
	}
	return record.save(progress{Writer: writer, Sequence: sequence})
}

// nextAttempt finds how much of text an earlier attempt wrote, and makes the file ready for the rest.
func (a *appender) nextAttempt(earlier *attempt, text []byte) (*attempt, error) {
	done := 0
	if earlier != nil {
		if earlier.Done > len(text) {
			return nil, errors.New("the output to publish is shorter than the part that was already published")
		}
		found, err := io.ReadAll(io.NewSectionReader(a.file, earlier.Start, max(earlier.End-earlier.Start, 0)))
		if err != nil {
			return nil, err
		}
		done = earlier.Done + wholeLinesInCommon(found, text[earlier.Done:])
		// Only the newline is missing, so mending will complete this line rather than cut it off.
		if rest := text[earlier.Done:]; len(found) > 0 && len(found) < len(rest) && rest[len(found)] == '\n' &&
			bytes.HasPrefix(rest, found) {
			done = earlier.Done + len(found) + 1
		}
	}
	if err := a.mendTail(); err != nil {
		return nil, err
	}
	// The ledger is about to rely on what a killed writer left unsynced.
	if err := a.sync(); err != nil {
		return nil, err
	}
	size, err := a.file.Seek(0, io.SeekEnd)
	return &attempt{Done: done, Start: size, End: size + int64(len(text)-done)}, err
}

func wholeLinesInCommon(a, b []byte) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	return bytes.LastIndexByte(a[:same], '\n') + 1
}

func readLedger(output string) (*ledger, error) {
	output, err := filepath.EvalSymlinks(output)
	if err != nil {
		return nil, err
	}
	record := &ledger{path: filepath.Join(filepath.Dir(output), "."+filepath.Base(output)+".published")}
	data, err := os.ReadFile(record.path)
	if errors.Is(err, os.ErrNotExist) {
		return record, nil
	} else if err != nil {
		return nil, err
	}
	if err := formats.FileLedger.Unmarshal(record.path, data, record); formats.IsNewer(err) {
		return nil, component.FatalError{Err: err}
	} else if err != nil {
		return nil, fmt.Errorf("%s, which says what has been published, is damaged: %w", record.path, err)
	}
	return record, nil
}

// take removes and returns a writer's progress, which is zero if it has none.
func (l *ledger) take(writer string) (own progress) {
	if at := slices.IndexFunc(l.Writers, func(p progress) bool { return p.Writer == writer }); at >= 0 {
		own = l.Writers[at]
		l.Writers = slices.Delete(l.Writers, at, at+1)
	}
	return own
}

// fence stops other writers from taking what is written from offset on for their own.
func (l *ledger) fence(offset int64) {
	for _, other := range l.Writers {
		if other.Attempt != nil {
			other.Attempt.End = min(other.Attempt.End, offset)
		}
	}
}

func (l *ledger) save(own progress) error {
	others := l.Writers[max(len(l.Writers)-rememberedWriters+1, 0):]
	data, err := formats.FileLedger.Marshal(ledger{Writers: append(slices.Clip(others), own)})
	if err != nil {
		return err
	}
	return durable.WriteFile(l.path, data)
}
