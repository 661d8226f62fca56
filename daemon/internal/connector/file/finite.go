package file

import (
	"errors"
	"os"
	"path/filepath"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// finite reads files one after another, each up to the size that it had at the start, which ends a
// topology that appends to its own input. Parallel tasks each scan everything and take lines in turn,
// which needs no agreement between them and keeps line numbers true.
type finite struct {
	*turn
	position position
	cursors  map[string]*cursor // by path
	// waiting starts with the file being read.
	waiting     []listed
	current     *reading
	read, total int64
}

func openFinite(t *turn) (input, error) {
	start, err := startingPosition(t.task.Positions, t.task.Index, t.task.Count)
	if err != nil {
		return nil, err
	}
	f := &finite{turn: t, position: start, cursors: map[string]*cursor{}}
	if f.waiting, err = listFinite(t); err != nil {
		return nil, unreadable(connector.Path(t.task, t.with.Text("path")), err)
	}
	present := map[string]os.FileInfo{}
	for _, file := range f.waiting {
		f.total += file.info.Size()
		present[file.path] = file.info
	}
	f.position.Files = nil
	for _, at := range start.Files {
		path := connector.Path(t.task, at.Path)
		switch err := stillFits(path, present[path], at); {
		case err == nil:
			f.cursors[path], f.position.Files = at, append(f.position.Files, at)
		case t.task.RereadsChanged && filepath.IsLocal(at.Path) && (errors.Is(err, errChanged) || errors.Is(err, errGone)):
			t.task.Log.Info(at.Path + " has changed with this version, so its position is forgotten")
		default:
			return nil, unreadable(path, err)
		}
	}
	return f, nil
}

var errGone = errors.New("it was partly read, and is no longer among the input; put it back, or start afresh without the saved position")

// stillFits checks a saved cursor at the start, while an update can still go back. info is nil for a file that is gone.
func stillFits(path string, info os.FileInfo, at *cursor) error {
	switch {
	case info == nil && at.Finished == "":
		return errGone
	case info == nil || at.Finished == stamp(info):
		return nil
	}
	opened, err := openContent(path)
	if err != nil {
		return err
	}
	defer opened.close()
	if opened.zipped && !filepath.IsLocal(at.Path) { // of any size, so it may outlast the start timeout
		return nil
	}
	return opened.verify(at.Print, func() {})
}

func listFinite(t *turn) ([]listed, error) {
	pattern, isGlob := patternOf(t.task, t.with.Text("path"))
	if !isGlob {
		path := connector.Path(t.task, t.with.Text("path"))
		info, err := os.Stat(path)
		return []listed{{path, info}}, err
	}
	found, err := glob(pattern)
	if err == nil && len(found) == 0 {
		err = errors.New("no file matches it")
	}
	return found, err
}

func (f *finite) Next(request component.Request) (ended bool, err error) {
	f.begin(request)
	defer f.end() // even after a fault, since the cursor has passed these records
	for len(f.waiting) > 0 && !f.full() {
		file := f.waiting[0]
		done, err := f.advance(file)
		if err != nil {
			return false, unreadable(file.path, err)
		}
		if done {
			f.current, f.waiting, f.read = nil, f.waiting[1:], f.read+file.info.Size()
			f.budget -= sampleSize // many empty files must not make a long turn
		}
	}
	read := f.read
	if f.current != nil && !f.current.zipped {
		read += min(f.current.cursor.Offset, f.current.size)
	}
	f.out.Position(read, f.total)
	return len(f.waiting) == 0, nil
}

func (f *finite) advance(file listed) (done bool, err error) {
	if f.current == nil {
		at := f.cursors[file.path]
		if at == nil {
			at = &cursor{Path: portable(f.task, file.path)}
			f.position.Files = append(f.position.Files, at)
		}
		if at.Finished == stamp(file.info) {
			return true, nil
		}
		if f.current, err = f.open(file, at); err != nil {
			return false, err
		}
	}
	return f.current.advance()
}

func (f *finite) open(file listed, at *cursor) (*reading, error) {
	opened, err := openContent(file.path)
	if err != nil {
		return nil, err
	}
	if err := opened.verify(at.Print, f.pulse); err != nil {
		opened.close()
		return nil, err
	}
	opened.info = file.info
	r := newReading(f.turn, opened, at)
	r.size = file.info.Size()
	return r, nil
}

func (f *finite) Position() (component.Position, error) {
	if f.current != nil {
		f.current.updateCursor()
	}
	return formats.FilePosition.Marshal(position{Files: append([]*cursor{}, f.position.Files...)})
}

func (f *finite) Close() error {
	if f.current != nil {
		f.current.close()
	}
	return nil
}
