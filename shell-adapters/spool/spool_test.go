package spool

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

// command stands for a source. Each run reads from a new pipe.
type command struct {
	dir   string
	once  string
	input *io.PipeWriter
	runs  int
}

func (c *command) source() Source {
	return Source{Once: c.once, Start: func() (Run, error) {
		reader, writer := io.Pipe()
		c.input = writer
		c.runs++
		return func(ctx context.Context, arrivals chan<- Arrival) error {
			context.AfterFunc(ctx, func() { _ = writer.Close() })
			decode := func(into *component.Tuples, line []byte) error { return into.AppendText(line) }
			return Send("in", lines.NewReader(reader, 1<<20), decode, arrivals)
		}, nil
	}}
}

func (c *command) print(text string) { _, _ = io.WriteString(c.input, text) }

// life is one life of a spout, and records what it emits and rejects.
type life struct {
	component.SpoutOutput
	feed Feed
	t    *testing.T
	cut  context.CancelFunc
	got  []string
}

func (c *command) open(t *testing.T, positions ...component.Position) *life {
	t.Helper()
	ctx, cut := context.WithCancel(t.Context())
	l := &life{t: t, cut: cut}
	task := &component.Task{DataDir: c.dir, Positions: positions, StopGrace: time.Minute, Log: slog.New(slog.DiscardHandler)}
	_, err := l.feed.Begin(ctx, task, l, c.source())
	l.must(err)
	return l
}

func (l *life) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *life) Emit(emission component.Emission, _ []component.RecordID) [][]int {
	for i := range emission.Tuples.Len() {
		l.got = append(l.got, strings.Trim(string(emission.Tuples.At(i)), `[]"`))
	}
	return nil
}

func (l *life) Reject(cause error, _ []byte) { l.got = append(l.got, cause.Error()) }

func (l *life) turn() bool {
	l.t.Helper()
	ended, err := l.feed.Next(component.Request{Max: 1})
	l.must(err)
	return ended
}

// want takes these records, and returns the position after them.
func (l *life) want(records ...string) component.Position {
	l.t.Helper()
	for l.got = nil; len(l.got) < len(records) && !l.turn(); {
		continue
	}
	if !slices.Equal(l.got, records) {
		l.t.Fatalf("got %.40q, want %.40q", l.got, records)
	}
	position, err := l.feed.Position()
	l.must(err)
	return position
}

func (l *life) wantEnd() component.Position {
	l.t.Helper()
	for l.got = nil; !l.turn(); {
		continue
	}
	if len(l.got) > 0 {
		l.t.Fatalf("got %q before the end", l.got)
	}
	return l.want()
}

func (l *life) rollBack() {
	l.cut()
	l.must(l.feed.Close())
}

func (l *life) kill() {
	l.rollBack()
	sources.Delete(l.feed.spool.folder.Name())
}

func (c *command) segments() []string {
	paths, _ := filepath.Glob(filepath.Join(c.dir, "spool", "*"+segmentSuffix))
	return paths
}

func TestARollbackReplaysFromThePositionAndKeepsTheSource(t *testing.T) {
	c := &command{dir: t.TempDir()}
	first := c.open(t)
	c.print("a\nb\nc\nhalf")
	saved := first.want("a")
	first.want("b", "c")
	c.print(" a line\n")
	first.want("half a line")
	c.print("\xff\n")
	first.want("in:5: text is not valid UTF-8")
	first.rollBack()

	second := c.open(t, saved)
	c.print("d\n")
	second.must(second.feed.Committed(second.want("b", "c", "half a line", "in:5: text is not valid UTF-8", "d")))
	if c.runs != 1 || len(c.segments()) != 0 {
		t.Errorf("the source ran %d times, and the spool holds %v", c.runs, c.segments())
	}
}

func TestAKilledProcessResumesAtWhatWasCommittedDespiteATornWrite(t *testing.T) {
	c := &command{dir: t.TempDir()}
	first := c.open(t)
	c.print("a\nb\n")
	first.must(first.feed.Committed(first.want("a")))
	first.want("b")
	c.print("torn\n")
	first.want("torn")
	first.kill()
	info, err := os.Stat(c.segments()[0])
	first.must(err)
	first.must(os.Truncate(c.segments()[0], info.Size()-1))

	second := c.open(t)
	c.print("c\n")
	second.want("b", "c")
	second.kill()
	c.open(t).want("b", "c")
}

func TestAnOrderlyEndSavesWhatIsOnItsWay(t *testing.T) {
	c := &command{dir: t.TempDir()}
	first := c.open(t)
	c.print("a\nb\n")
	saved := first.want("a")
	c.print("c\n")
	first.must(first.feed.Close())
	c.open(t, saved).want("b", "c")
}

func TestACommandThatEndedIsNotRunAgain(t *testing.T) {
	c := &command{dir: t.TempDir(), once: "seq 2"}
	first := c.open(t)
	first.turn()
	c.print("1\n2\n")
	_ = c.input.Close()
	early := first.want("1")
	first.want("2")
	first.wantEnd()
	first.kill()

	second := c.open(t, early)
	second.want("2")
	last := second.wantEnd()
	second.must(errors.Join(second.feed.Committed(last), second.feed.Close()))
	third := c.open(t, last)
	third.wantEnd()
	third.kill()
	if c.runs != 1 {
		t.Errorf("it ran %d times", c.runs)
	}
	c.once = "seq 3"
	if c.open(t, last).turn(); c.runs != 2 {
		t.Error("a changed command did not run")
	}
}

func TestAFullSpoolHoldsItsSourceBack(t *testing.T) {
	c := &command{dir: t.TempDir()}
	l := c.open(t)
	l.feed.limit = 1
	c.print("a\n")
	saved := l.want("a")
	c.print("b\n")
	if l.turn(); len(l.got) != 1 {
		t.Errorf("got %q from a full spool", l.got)
	}
	l.must(l.feed.Committed(saved))
	l.want("b")
}

func TestOnlyWholeSegmentsBeforeThePositionAreFreed(t *testing.T) {
	c := &command{dir: t.TempDir()}
	first, long := c.open(t), strings.Repeat("x", segmentBytes/3)
	var positions []component.Position
	for range 7 {
		go c.print(long + "\n")
		positions = append(positions, first.want(long))
	}
	first.must(first.feed.Committed(positions[3]))
	if len(c.segments()) != 2 {
		t.Errorf("the spool holds %v", c.segments())
	}
	first.kill()
	second := c.open(t)
	c.print("last\n")
	second.want(long, long, long, "last")
}

func TestAFailedSourceIsReportedOnceItsRecordsAreCommitted(t *testing.T) {
	c, broken := &command{dir: t.TempDir()}, errors.New("broken")
	l := c.open(t)
	c.print("a\ncut sh")
	c.input.CloseWithError(broken)
	saved := l.want("a")
	for l.feed.fault == nil {
		l.turn()
	}
	if l.turn() || len(l.got) != 1 {
		t.Errorf("a failure passed for the end of the input, after %q", l.got)
	}
	l.must(l.feed.Committed(saved))
	if _, err := l.feed.Next(component.Request{Max: 1}); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
