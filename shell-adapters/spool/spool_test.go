package spool

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

// life is one life of a spout, and records what it emits.
type life struct {
	component.SpoutOutput
	*Feed
	t      *testing.T
	chunks chan lines.Chunk
	tuples []string
	ids    []component.RecordID
}

func newLife(t *testing.T, dir string) *life {
	t.Helper()
	l := &life{t: t, chunks: make(chan lines.Chunk, 8)}
	var err error
	l.Feed, err = NewFeed(&component.Task{DataDir: dir}, l, Source{
		Chunks: l.chunks,
		Decode: func(into *component.Tuples, line []byte) error { return into.AppendText(line) },
	})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func (l *life) Emit(emission component.Emission, ids []component.RecordID) [][]int {
	for i, id := range ids {
		l.tuples, l.ids = append(l.tuples, string(emission.Tuples.At(i))), append(l.ids, slices.Clone(id))
	}
	return nil
}

func (l *life) arrive(texts ...string) {
	var chunk lines.Chunk
	for _, text := range texts {
		chunk.Lines = append(chunk.Lines, lines.Line{Text: []byte(text)})
	}
	l.chunks <- chunk
}

func (l *life) turn(most int, acks ...component.RecordID) bool {
	l.t.Helper()
	ended, err := l.Next(component.Request{Max: most, Acks: acks})
	if err != nil {
		l.t.Fatal(err)
	}
	return ended
}

func (l *life) want(tuples ...string) {
	l.t.Helper()
	if !slices.Equal(l.tuples, tuples) {
		l.t.Fatalf("emitted %v, want %v", l.tuples, tuples)
	}
}

func files(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "spool", "*"))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestAKilledLifeLosesNothingAndAcksEmptyTheSpool(t *testing.T) {
	dir := t.TempDir()
	first := newLife(t, dir)
	first.arrive("acked")
	first.turn(10)
	first.arrive("emitted", "waiting")
	first.turn(1, first.ids[0])
	first.want(`["acked"]`, `["emitted"]`)
	if err := os.WriteFile(filepath.Join(dir, "spool", "0000000000000003.jsonl"), []byte(`["tor`), 0o600); err != nil {
		t.Fatal(err)
	}

	second := newLife(t, dir)
	second.arrive("new")
	close(second.chunks)
	for ended := false; !ended; {
		ended = second.turn(10)
	}
	second.want(`["emitted"]`, `["waiting"]`, `["new"]`)
	second.turn(0, second.ids[0], second.ids[0], second.ids[2], component.RecordID("99"))
	if left := files(t, dir); len(left) != 1 {
		t.Errorf("with one record unacked, the spool holds %v", left)
	}
	second.turn(0, second.ids[1])
	if left := files(t, dir); len(left) != 0 {
		t.Errorf("with all acked, the spool holds %v", left)
	}
}

func TestAnOrderlyEndRepeatsNothingAndSavesWhatIsOnItsWay(t *testing.T) {
	dir := t.TempDir()
	first := newLife(t, dir)
	first.arrive("a", "b", "c")
	first.turn(2)
	first.turn(0, first.ids[1])
	first.arrive("d")
	close(first.chunks)
	if err := errors.Join(first.Save(time.Minute), first.Close()); err != nil {
		t.Fatal(err)
	}
	second := newLife(t, dir)
	second.turn(10)
	second.turn(10)
	second.want(`["a"]`, `["c"]`, `["d"]`)
}

func TestAFullSpoolHoldsItsSourceBack(t *testing.T) {
	l := newLife(t, t.TempDir())
	l.spool.limit = blockSize
	l.arrive("a")
	l.turn(10)
	l.arrive("b")
	l.turn(10)
	l.want(`["a"]`)
	l.turn(10, l.ids[0])
	l.want(`["a"]`, `["b"]`)
}

func TestAFailedSourceIsReportedOnceItsRecordsAreAcked(t *testing.T) {
	l, broken := newLife(t, t.TempDir()), errors.New("broken")
	l.arrive("a")
	l.chunks <- lines.Chunk{Err: broken}
	close(l.chunks)
	if l.turn(10) || l.turn(10) {
		t.Error("a failure passed for the end of the input")
	}
	if _, err := l.Next(component.Request{Max: 10, Acks: l.ids}); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
