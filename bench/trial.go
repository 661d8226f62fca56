package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"testing"

	"rainband/tests/testkit"
)

// trial is one run of one contestant. It stands in for a test, with the methods that testkit calls, so that a failure
// ends this run alone and its processes are cleaned up.
type trial struct {
	testing.TB
	dir      string
	log      io.Writer
	err      error
	cleanups []func()
}

// try runs f as a trial, and returns its first failure.
func (b *bench) try(f func(*trial)) error {
	t, err := b.newTrial()
	if err != nil {
		return err
	}
	untilFatal(func() { f(t) })
	return t.end()
}

func (b *bench) newTrial() (*trial, error) {
	dir, err := os.MkdirTemp(b.dir, "")
	return &trial{dir: dir, log: b.progress}, err
}

// end cleans up, and returns the first failure.
func (t *trial) end() error {
	for _, cleanup := range slices.Backward(t.cleanups) {
		untilFatal(cleanup)
	}
	return errors.Join(t.err, os.RemoveAll(t.dir))
}

func untilFatal(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

func (t *trial) Helper()                           {}
func (t *trial) Context() context.Context          { return context.Background() }
func (t *trial) Cleanup(f func())                  { t.cleanups = append(t.cleanups, f) }
func (t *trial) Failed() bool                      { return t.err != nil }
func (t *trial) Log(args ...any)                   { fmt.Fprintln(t.log, args...) }
func (t *trial) Errorf(format string, args ...any) { t.Error(fmt.Sprintf(format, args...)) }
func (t *trial) Fatalf(format string, args ...any) { t.Fatal(fmt.Sprintf(format, args...)) }

func (t *trial) Error(args ...any) {
	t.Log(args...)
	if t.err == nil {
		t.err = errors.New(fmt.Sprint(args...))
	}
}

func (t *trial) Fatal(args ...any) {
	t.Error(args...)
	runtime.Goexit()
}

func (t *trial) TempDir() string {
	dir, err := os.MkdirTemp(t.dir, "")
	t.check(err)
	return dir
}

func (t *trial) check(err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// project copies a folder of bench/components. Its commands all find the same python3, which buffers and caches as usual.
func (t *trial) project(name string) *testkit.Project {
	p := testkit.CopyProject(t, testkit.Path("bench", "components", name))
	p.PrependPath(testkit.PythonBin(t))
	p.Setenv("PYTHONDONTWRITEBYTECODE", "")
	return p
}

// add copies a file into a project.
func (t *trial) add(p *testkit.Project, name, from string) {
	content, err := os.ReadFile(from)
	t.check(err)
	p.Write(name, string(content))
}
