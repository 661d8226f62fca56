package file

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

// turnBytes is how much of a file one turn reads for each task.
const turnBytes = 256 << 10

// input is a regular file or a stream, once it is known which the path names.
type input interface {
	Next(request component.Request) (ended bool, err error)
	Close() error
}

type spout struct {
	path  string
	input input
}

func (s *spout) Open(_ context.Context, task *component.Task, out component.SpoutOutput) (component.SpoutTraits, error) {
	path, isStream := s.path, true
	if path != stdinPath {
		path = resolve(task, path)
		info, err := os.Stat(path)
		if err != nil {
			return component.SpoutTraits{}, unreadable(path, err)
		}
		if info.IsDir() {
			return component.SpoutTraits{}, unreadable(path, errors.New("it is a folder"))
		}
		isStream = !info.Mode().IsRegular()
	}
	var err error
	if isStream {
		s.input, err = openStream(path, task, out)
	} else {
		s.input, err = openRegular(path, task, out)
	}
	return component.SpoutTraits{Finite: true, Acks: isStream, Resumable: !isStream}, err
}

func (s *spout) Next(request component.Request) (bool, error) { return s.input.Next(request) }

func (s *spout) Position() (component.Position, error) {
	r, _ := s.input.(*regular)
	if r.seen.size >= r.cursor.Print.Size {
		r.cursor.Print = r.seen.fingerprint()
	}
	r.cursor.forgetEarlier()
	return json.Marshal(position{Files: []*cursor{r.cursor}})
}

func (s *spout) Committed(component.Position) error { return nil }

func (s *spout) SetActive(bool) error { return nil }

func (s *spout) Close() error {
	if s.input == nil {
		return nil
	}
	return s.input.Close()
}

// unreadable is fatal: a fresh life would read the file from its start, and meet the same fault.
func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	return component.FatalError{Err: fmt.Errorf("cannot read %s: %w", path, err)}
}

// regular reads a file on disk. Parallel tasks each scan all of it and take its lines in turn, which
// needs no agreement between them and keeps line numbers true.
type regular struct {
	file   *os.File
	size   int64
	reader *lines.Reader
	task   *component.Task
	out    component.SpoutOutput
	tuples component.Tuples
	cursor *cursor
	seen   sample
	ended  bool
}

func openRegular(path string, task *component.Task, out component.SpoutOutput) (input, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(unreadable(path, err), file.Close())
	}
	start, err := startingPosition(task.Positions, task.Index, task.Count)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r := &regular{file: file, size: info.Size(), task: task, out: out, cursor: &cursor{}}
	if len(start.Files) > 0 {
		r.cursor = start.Files[0]
	}
	if r.seen, err = sampleOf(file, r.cursor.Print.Size); err != nil || r.seen.fingerprint() != r.cursor.Print {
		return nil, errors.Join(unreadable(path, errors.New("it has been replaced or truncated since its position was saved")), file.Close())
	}
	if r.seen, err = sampleOf(file, r.cursor.Offset); err == nil && r.cursor.Offset > 0 {
		_, err = file.Seek(r.cursor.Offset, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(unreadable(path, err), file.Close())
	}
	// Stopping at the present size ends a topology that appends to its own input. Files under /proc claim to be empty.
	var content io.Reader = file
	if info.Size() > 0 {
		content = io.LimitReader(file, info.Size()-r.cursor.Offset)
	}
	r.reader = lines.NewReader(io.TeeReader(content, &r.seen), task.MaxMessageBytes)
	r.reader.Continue(r.cursor.Line, r.cursor.Offset)
	return r, nil
}

func (r *regular) Next(request component.Request) (bool, error) {
	if r.ended || request.Max == 0 {
		return r.ended, nil
	}
	r.tuples.Reset()
	ids := lines.NewIDs(min(request.Max, 4096))
	stop := r.reader.Offset() + int64(turnBytes*r.task.Count)
	for r.tuples.Len() < request.Max && r.tuples.Size() < turnBytes && r.reader.Offset() < stop {
		line, err := r.reader.Next()
		if err != nil {
			if r.ended = errors.Is(err, io.EOF); r.ended {
				break
			}
			return false, unreadable(r.file.Name(), err)
		}
		r.cursor.Line, r.cursor.Offset = line.Number, r.reader.Offset()
		if !r.cursor.owns(line.Number, r.task.Index, r.task.Count) {
			continue
		}
		if line.Flaw == nil {
			line.Flaw = r.tuples.AppendText(line.Text)
		}
		if line.Flaw != nil {
			r.out.Reject(fmt.Errorf("%s:%d: %w", r.file.Name(), line.Number, line.Flaw), line.Text)
			continue
		}
		ids.Add(line.Number)
	}
	if r.tuples.Len() > 0 {
		r.out.Emit(component.Emission{Tuples: r.tuples}, ids.List)
	}
	r.out.Position(min(r.reader.Offset(), r.size), r.size)
	return r.ended, nil
}

func (r *regular) Close() error { return r.file.Close() }
