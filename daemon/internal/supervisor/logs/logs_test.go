package logs

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"rainband/daemon/internal/cluster"
)

func open(t *testing.T, dir string, port, maxBytes int) *slog.Logger {
	t.Helper()
	log := Open(Place{Dir: dir, Host: "here", Port: port, MaxBytes: maxBytes})
	t.Cleanup(log.Close)
	return log.Logger(slog.LevelInfo)
}

func read(t *testing.T, dir string, query cluster.LogQuery) (lines []cluster.LogLine) {
	t.Helper()
	if err := Read(t.Context(), dir, query, func(more []cluster.LogLine) error {
		lines = append(lines, more...)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return lines
}

func wantNumbers(t *testing.T, lines []cluster.LogLine, want ...int) {
	t.Helper()
	var got []int
	for _, line := range lines {
		number, _ := strconv.Atoi(line.Message)
		got = append(got, number)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got lines %v, want %v", got, want)
	}
}

// logLater makes sure that a line's time is past the last one's, even on a coarse clock.
func logLater(log *slog.Logger, number int) {
	for start := time.Now().UnixNano(); time.Now().UnixNano() == start; {
		continue
	}
	log.Info(strconv.Itoa(number))
}

func TestEntriesAreLabelledAndBounded(t *testing.T) {
	dir := t.TempDir()
	log := open(t, dir, 6700, 1<<20)
	log.Debug("unwanted")
	log.With("component", "split", "task", 3, "try", 2).Warn("two\nlines", "why", "no")
	log.Info("start" + strings.Repeat("é", 1<<20) + "end")
	lines := read(t, dir, cluster.LogQuery{Tail: -1})
	want := cluster.LogLine{Time: lines[0].Time, Level: "WARN", Host: "here", Port: 6700, Component: "split", Task: 3, Message: "two\nlines try=2 why=no"}
	if lines[0] != want {
		t.Errorf("got %+v", lines[0])
	}
	if long := lines[1].Message; len(long) > MaxMessageBytes || !strings.HasPrefix(long, "starté") || !strings.HasSuffix(long, "éend") {
		t.Errorf("a long entry has %d bytes, or lost an end", len(long))
	}
}

func TestOldLinesMakeRoomAcrossRestarts(t *testing.T) {
	const limit = 8000
	dir := t.TempDir()
	for life := range 10 {
		log := open(t, dir, 1, limit)
		for i := range 100 {
			log.Info(strconv.Itoa(100*life + i))
		}
	}
	total := 0
	for _, number := range segments(filepath.Join(dir, "1")) {
		text, err := os.ReadFile(segmentPath(filepath.Join(dir, "1"), number))
		if total += len(text); err != nil {
			t.Fatal(err)
		}
	}
	if total > limit || total < limit/2 {
		t.Errorf("the log takes %d bytes", total)
	}
	wantNumbers(t, read(t, dir, cluster.LogQuery{Tail: 2}), 998, 999)
}

func TestPortsAreMergedAndFiltered(t *testing.T) {
	dir := t.TempDir()
	even, odd := open(t, dir, 1, 8000).With("component", "even"), open(t, dir, 2, 8000).With("component", "odd")
	var all []int
	for i := range 60 {
		logLater([]*slog.Logger{even, odd}[i%2], i)
		all = append(all, i)
	}
	lines := read(t, dir, cluster.LogQuery{Tail: -1})
	wantNumbers(t, lines, all...)
	wantNumbers(t, read(t, dir, cluster.LogQuery{Tail: 45}), all[15:]...)
	wantNumbers(t, read(t, dir, cluster.LogQuery{Tail: 0}))
	wantNumbers(t, read(t, dir, cluster.LogQuery{Tail: 2, Component: "even"}), 56, 58)
	wantNumbers(t, read(t, dir, cluster.LogQuery{Tail: 9, Since: lines[57].Time}), 58, 59)
	wantNumbers(t, read(t, filepath.Join(dir, "unknown"), cluster.LogQuery{Tail: -1}))
}

func TestFollowingSeesRotationsAndLaterPorts(t *testing.T) {
	dir := t.TempDir()
	log := open(t, dir, 1, 8000)
	logLater(log, -1)
	logLater(log, 0)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var got []cluster.LogLine
	want := []int{0}
	_ = Read(ctx, dir, cluster.LogQuery{Tail: 1, Follow: true}, func(lines []cluster.LogLine) error {
		if got = append(got, lines...); len(got) == len(want) && len(want) > 80 {
			cancel()
		} else if len(got) == len(want) {
			if len(want) > 40 {
				log = open(t, dir, 2, 8000)
			}
			for range 40 {
				logLater(log, len(want))
				want = append(want, len(want))
			}
		}
		return nil
	})
	wantNumbers(t, got, want...)
}
