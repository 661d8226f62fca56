package file

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
	"rainband/multilang/formats"
)

const scanInterval = 200 * time.Millisecond

// follower reads every file that matches a pattern as it grows. rotation.go decides which file is which.
type follower struct {
	*turn
	pattern string
	files   []*followed
	// scanned is a time by which every file then present had been dealt with. due is that of the next scan.
	scanned, due time.Time
	// saved is the last position, while only scanned has changed since.
	saved component.Position
	// faults has the last fault of each file that cannot be read, so that it is reported once.
	faults map[string]string
}

// followed is a cursor, and the file that it is in now.
type followed struct {
	cursor *cursor
	// listed has no info while the cursor is looking for its file.
	listed
	// reading is nil while the file is closed.
	reading *reading
	// head is the start of the content that the cursor was in, if this life has read it.
	head []byte
}

// firstPositions keeps, by data folder, where `start: end` was, for a restart that comes before any save.
var firstPositions sync.Map

func openFollower(t *turn) (input, error) {
	saved := t.task.Positions
	if first, found := firstPositions.Load(t.task.DataDir); found && len(saved) == 0 {
		saved, _ = first.([]component.Position)
	}
	start, err := startingPosition(saved, t.task.Index, t.task.Count)
	if err != nil {
		return nil, err
	}
	f := &follower{turn: t, scanned: start.Scanned, faults: map[string]string{}}
	f.pattern, _ = patternOf(t.task, t.with.Text("path"))
	for _, at := range start.Files {
		f.files = append(f.files, &followed{cursor: at, listed: listed{path: connector.Path(t.task, at.Path)}})
	}
	if len(saved) > 0 {
		return f, nil
	}
	if err := f.scan(t.with.Text("start") == startAtEnd); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	if found, _ := glob(f.pattern); len(found) == 0 {
		t.task.Log.Warn("waiting for a file at " + t.with.Text("path"))
	}
	first, err := f.Position()
	firstPositions.Store(t.task.DataDir, []component.Position{first})
	return f, err
}

func (f *follower) Next(request component.Request) (ended bool, err error) {
	f.begin(request)
	defer f.end()
	if request.Max > 0 && !time.Now().Before(f.due) {
		if err := f.scan(false); err != nil {
			return false, err
		}
	}
	for at := 0; at < len(f.files) && !f.full(); at++ {
		file := f.files[at]
		if file.reading == nil {
			continue
		}
		if err := f.advance(file); err != nil {
			return false, err
		}
		// A busy file takes its turn with the others, but a rotated one is finished before its successor.
		if f.full() && file.reading != nil && file.reading.rotated.IsZero() {
			f.files = append(slices.Delete(f.files, at, at+1), file)
		}
	}
	return false, nil
}

func (f *follower) advance(file *followed) error {
	r, before := file.reading, file.cursor.Offset
	done, err := r.advance()
	if done || file.cursor.Offset != before {
		f.saved = nil
	}
	if !done {
		return nil
	}
	file.reading, file.head, file.info = nil, r.seen.head, r.info
	switch {
	case errors.Is(err, errChanged):
		file.info, f.due = nil, time.Time{}
	case r.zipped && errors.Is(err, io.ErrUnexpectedEOF): // it is opened again when it changes
		f.report(file.path, errors.New("its compressed data stops short; waiting for the rest"))
	case err != nil:
		return unreadable(file.path, err)
	}
	return nil
}

func (f *follower) report(path string, err error) {
	if f.faults[path] != err.Error() {
		f.faults[path] = err.Error()
		f.out.Error(fmt.Errorf("cannot read %s: %w", path, err))
	}
}

func (f *follower) Position() (_ component.Position, err error) {
	if f.saved == nil {
		now := position{Files: []*cursor{}, Scanned: f.scanned}
		for _, file := range f.files {
			if file.reading != nil {
				file.reading.updateCursor()
			}
			file.cursor.Path = portable(f.task, file.path)
			now.Files = append(now.Files, file.cursor)
		}
		f.saved, err = formats.FilePosition.Marshal(now)
	}
	return f.saved, err
}

func (f *follower) Close() error {
	for _, file := range f.files {
		if file.reading != nil {
			file.reading.close()
		}
	}
	return nil
}
