package file

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rainband/multilang/component"
)

// folder is a topology's folder, and the settings of its spout.
type folder struct {
	t      *testing.T
	dir    string
	with   component.Options
	fields []string
}

func newFolder(t *testing.T, with component.Options, fields ...string) *folder {
	f := &folder{t: t, dir: t.TempDir(), fields: fields, with: component.Options{"header_line": int64(1)}}
	for _, option := range spoutOptions() {
		if text, isText := option.Default.(string); isText {
			f.with[option.Name] = text
		}
	}
	if maps.Copy(f.with, with); fields == nil {
		f.fields = []string{"line"}
	}
	return f
}

func (f *folder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// write replaces the content in place.
func (f *folder) write(name, text string) { f.must(os.WriteFile(f.path(name), []byte(text), 0o600)) }
func (f *folder) rename(from, to string)  { f.must(os.Rename(f.path(from), f.path(to))) }

func (f *folder) add(name, text string) {
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	f.must(err)
	_, err = file.WriteString(text)
	f.must(errors.Join(err, file.Close()))
}

func (f *folder) read(name string) string {
	data, err := os.ReadFile(f.path(name))
	f.must(err)
	return string(data)
}

// touch sets a file's time, so that nothing depends on how fine the clock is.
func (f *folder) touch(name string, fromNow time.Duration) {
	f.must(os.Chtimes(f.path(name), time.Time{}, time.Now().Add(fromNow)))
}

func zip(text string) string {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return zipped.String()
}

func numbered(from, to int) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&text, "%d\n", n)
	}
	return text.String()
}

// life is one life of a task. It records tuples without their brackets and outer quotes, and rejects by cause.
type life struct {
	component.SpoutOutput
	*folder
	spout *spout
	got   []string
	// pulses counts the empty emits, which are signs of life.
	pulses int
}

func (f *folder) open(saved ...component.Position) *life { return f.openTask(0, 1, saved) }

func (f *folder) openTask(index, count int, saved []component.Position) *life {
	f.t.Helper()
	l, err := f.tryOpen(index, count, saved...)
	f.must(err)
	return l
}

func (f *folder) tryOpen(index, count int, saved ...component.Position) (*life, error) {
	l := &life{folder: f, spout: &spout{with: f.with}}
	_, err := l.spout.Open(f.t.Context(), &component.Task{
		Index: index, Count: count, Dir: f.dir, DataDir: f.dir, Positions: saved, MaxMessageBytes: 1 << 10,
		Outputs: map[string][]string{component.DefaultStream: f.fields}, Log: slog.New(slog.DiscardHandler),
	}, l)
	return l, err
}

func (l *life) Emit(emission component.Emission, _ []component.RecordID) [][]int {
	if emission.Tuples.Len() == 0 {
		l.pulses++
	}
	for i := range emission.Tuples.Len() {
		l.got = append(l.got, strings.Trim(string(emission.Tuples.At(i)), `[]"`))
	}
	return nil
}

func (l *life) Reject(cause error, _ []byte) {
	l.got = append(l.got, strings.TrimPrefix(cause.Error(), l.dir+"/"))
}
func (l *life) Position(int64, int64) {}
func (l *life) Error(error)           {}

// take returns up to most records: fewer if the input ends, or has nothing more after three scans.
func (l *life) take(most int) (got []string, err error) {
	l.got = nil
	for quiet, ended := 0, false; len(l.got) < most && quiet < 3 && !ended && err == nil; {
		if following, isFollower := l.spout.input.(*follower); isFollower {
			following.due = time.Time{}
			quiet++
		}
		before := len(l.got)
		if ended, err = l.spout.Next(component.Request{Max: 1}); len(l.got) > before {
			quiet = 0
		}
	}
	return l.got, err
}

// want checks that these are all the records that there are for now.
func (l *life) want(records ...string) *life {
	l.t.Helper()
	got, err := l.take(len(records) + 1)
	if err != nil || !slices.Equal(got, records) {
		l.t.Fatalf("got %.100q and the error %v, want %.100q", got, err, records)
	}
	return l
}

func (l *life) wantFault(text string) {
	l.t.Helper()
	_, err := l.take(1 << 20)
	if _, fatal := errors.AsType[component.FatalError](err); !fatal || !strings.Contains(err.Error(), text) {
		l.t.Errorf("got the error %v, want a fatal one with %q", err, text)
	}
}

func (l *life) stop() component.Position {
	l.t.Helper()
	saved, err := l.spout.Position()
	l.must(errors.Join(err, l.spout.Close()))
	return saved
}

// outwait makes rotated files look long abandoned.
func (l *life) outwait() *life {
	following, _ := l.spout.input.(*follower)
	for _, file := range following.files {
		if r := file.reading; r != nil && !r.rotated.IsZero() {
			r.rotated, r.grew = r.rotated.Add(-2*rotatedPatience), time.Time{}
		}
	}
	return l
}
