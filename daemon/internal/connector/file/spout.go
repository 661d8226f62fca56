package file

import (
	"context"
	"errors"
	"fmt"
	"os"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
)

// input is finite files, followed files or a stream, once it is known which the path names.
type input interface {
	component.Resumable
	Next(request component.Request) (ended bool, err error)
	SetActive(active bool) error
	Close() error
}

type spout struct {
	input
	with component.Options
}

func (s *spout) Open(ctx context.Context, task *component.Task, out component.SpoutOutput) (component.SpoutTraits, error) {
	traits := component.SpoutTraits{Finite: !s.with.Bool("follow") || s.with.Text("path") == stdinPath, Resumable: true}
	if err := checkSpout(s.with); err != nil { // some options may have come from the environment
		return traits, component.FatalError{Err: err}
	}
	path := s.with.Text("path")
	if path != stdinPath {
		path = connector.Path(task, path)
	}
	var err error
	switch info, statErr := os.Stat(path); {
	case path != stdinPath && statErr == nil && info.IsDir():
		err = unreadable(path, errors.New("it is a folder; add /* to read its files"))
	case path == stdinPath || statErr == nil && !info.Mode().IsRegular():
		s.input, err = openStream(ctx, path, task, out, s.with)
	case s.with.Bool("follow"):
		s.input, err = openFollower(newTurn(ctx, task, out, s.with))
	default:
		s.input, err = openFinite(newTurn(ctx, task, out, s.with))
	}
	return traits, err
}

func (s *spout) Close() error {
	if s.input == nil {
		return nil
	}
	return s.input.Close()
}

// unreadable is fatal, since a fresh life would meet the same fault.
func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	return component.FatalError{Err: fmt.Errorf("cannot read %s: %w", path, err)}
}
