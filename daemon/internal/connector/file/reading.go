package file

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"time"
)

// rotatedPatience is how long a rotated file stays open for a writer that has not moved on yet.
const rotatedPatience = 5 * time.Second

var (
	errChanged = errors.New("it has been truncated or replaced since it was last read; put it back, or start afresh without the saved position")
	errStopped = errors.New("the spout has stopped")
	errGrown   = errors.New("this is the rest of a line that was emitted while it had no ending; `follow: true` waits for endings")
)

// reading reads one file from a cursor on. It is a coroutine that pauses when a turn is full or the file
// has nothing more yet, so that decoders see an input that blocks, and the cursor is exact between turns.
type reading struct {
	*turn
	*content
	cursor *cursor
	// seen samples what has been read, which runs ahead of the cursor.
	seen     sample
	unzipped io.Reader
	// size is where a file that is not followed ends, unless it is 0, as it is under /proc.
	size   int64
	follow bool
	wide   bool // the text is UTF-16
	// rotated is when the file was found to have been rotated, and grew when it last gave data.
	rotated, grew time.Time
	// idleAt is the stamp at which a followed file last had nothing to give.
	idleAt string

	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()
	err    error
}

// newReading takes over an open file that is known to start with the cursor's fingerprint.
func newReading(t *turn, file *content, at *cursor) *reading {
	r := &reading{turn: t, content: file, cursor: at, wide: isWide(t.with)}
	at.Finished, at.Inode = "", inode(file.info)
	r.resume, r.stop = iter.Pull(func(yield func(struct{}) bool) {
		r.yield = yield
		r.err = r.run()
	})
	return r
}

// advance reads until the turn is full or the file has nothing more for now. Once it is done, it is closed.
func (r *reading) advance() (done bool, err error) {
	if _, paused := r.resume(); paused {
		return false, nil
	}
	if r.close(); r.err == nil {
		r.cursor.Finished = stamp(r.info)
	}
	return true, r.err
}

func (r *reading) close() {
	r.stop()
	r.updateCursor()
	r.content.close()
}

// updateCursor does what is too costly to do for every record.
func (r *reading) updateCursor() {
	if r.seen.size > r.cursor.Print.Size {
		r.cursor.Print = r.seen.fingerprint()
	}
	r.cursor.forgetEarlier()
}

func (r *reading) run() error {
	text, err := r.seek()
	if err != nil {
		return err
	}
	at := r.cursor
	source := newRecords(r.task, r.with, text, at)
	if at.Unended {
		err = r.finishLine(source)
	}
	for err == nil {
		if r.full() && !r.yield(struct{}{}) {
			return errStopped
		}
		err = r.readRecord(source)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (r *reading) readRecord(source *records) error {
	record, err := source.Next()
	if err != nil {
		return err
	}
	r.pass(source)
	if r.seen.size > r.cursor.Skip && r.cursor.owns(record.Number, r.task.Index, r.task.Count) {
		r.add(r.file.Name(), record, source)
	}
	return nil
}

func (r *reading) pass(source *records) {
	at := r.cursor
	r.budget -= int(source.lines.Offset() - at.Offset)
	at.Offset, at.Line, at.Unended = source.lines.Offset(), source.lines.Number(), source.lines.Unended()
}

// finishLine deals with what has been appended to a last line that had no newline.
func (r *reading) finishLine(source *records) error {
	source.lines.Continue(r.cursor.Line-1, r.cursor.Offset)
	rest, err := source.lines.Next()
	if err != nil {
		return err
	}
	if r.pass(source); len(rest.Text) > 0 && inTurn(rest.Number, r.task.Index, r.task.Count) {
		rest.Flaw = errGrown
		r.add(r.file.Name(), rest, source)
	}
	return nil
}

// seek returns the text from the cursor on. Only plain UTF-8 can be entered in the middle.
func (r *reading) seek() (text io.Reader, err error) {
	if encoding, _ := encodingOf(r.with); encoding == nil && !r.zipped {
		if r.seen, err = sampleOf(r.file, r.cursor.Offset); err == nil && r.seen.size != r.cursor.Offset {
			err = errChanged
		}
		return r, err
	}
	if r.zipped {
		if r.unzipped, err = r.whole(); err != nil {
			return nil, err
		}
	}
	text = decodeText(r.with, r)
	if _, err = io.CopyN(io.Discard, text, r.cursor.Offset); errors.Is(err, io.EOF) {
		err = errChanged
	}
	return text, err
}

// Read gives the decoders the file's content, and pauses while a followed file has none.
func (r *reading) Read(into []byte) (count int, err error) {
	if left := r.cursor.Skip - r.seen.size; left > 0 { // no read may hold both old records and new
		into = into[:min(int64(len(into)), left)]
	}
	switch {
	case r.zipped:
		count, err = r.unzipped.Read(into)
	case r.follow:
		count, err = r.readFollowed(into)
	case r.size == 0:
		count, err = r.file.ReadAt(into, r.seen.size)
	case r.seen.size >= r.size:
		err = io.EOF
	default:
		if count, err = r.readChecked(into[:min(int64(len(into)), r.size-r.seen.size)]); count == 0 && err == nil {
			err = errChanged
		}
	}
	if r.seen.size%turnBytes+int64(count) >= turnBytes { // a turn cannot end within a record or a seek, however long
		if r.pulse(); r.ctx.Err() != nil {
			return 0, errStopped
		}
	}
	_, _ = r.seen.Write(into[:count])
	return count, err
}

// readChecked reads on, and then makes sure that what came before is still there.
func (r *reading) readChecked(into []byte) (int, error) {
	count, err := r.file.ReadAt(into, r.seen.size)
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	present, err := sampleOf(r.file, r.seen.size)
	if err != nil {
		return 0, err
	}
	if !bytes.Equal(present.head, r.seen.head) || !bytes.Equal(present.tail, r.seen.tail) {
		return 0, errChanged
	}
	return count, nil
}

func (r *reading) readFollowed(into []byte) (int, error) {
	for {
		info, err := r.file.Stat()
		if err != nil {
			return 0, err
		}
		if now := stamp(info); now != r.idleAt || info.Size() != r.seen.size || !r.rotated.IsZero() {
			if now != stamp(r.info) {
				r.grew = time.Now()
			}
			if r.info = info; info.Size() == r.seen.size {
				r.idleAt = now
			}
			if count, err := r.readLines(into); count > 0 || err != nil {
				return count, err
			}
		}
		if !r.yield(struct{}{}) {
			return 0, errStopped
		}
	}
}

// readLines leaves a half-written last line on disk, since its writer may yet cut it off.
func (r *reading) readLines(into []byte) (int, error) {
	abandoned := !r.rotated.IsZero() && min(time.Since(r.rotated), time.Since(r.grew)) > rotatedPatience
	count, err := r.readChecked(into)
	if err == nil && count == 0 && abandoned {
		return 0, io.EOF
	}
	switch whole := bytes.LastIndexByte(into[:count], '\n') + 1; {
	case abandoned || whole == 0 && count == len(into):
		return count, err
	case r.wide: // a decoder sits on what it has decoded while half a character is pending
		return max(count-int((r.seen.size+int64(count))%2), 0), err
	default:
		return whole, err
	}
}
