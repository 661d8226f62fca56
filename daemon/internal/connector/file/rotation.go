package file

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// clockSlack allows for file times that lag the clock.
const clockSlack = 20 * time.Millisecond

// candidate is a file that a scan found.
type candidate struct {
	listed
	// matched says that the pattern names it, and rotated that it is named like the rotated form of such a file.
	matched, rotated bool
	taken            bool
}

// scan pairs cursors with files. An open file is known by its inode. A cursor whose file was truncated,
// compressed or closed, or that was saved by an earlier life, finds its content again by fingerprint.
// What is left over is read from its start, if it is new.
func (f *follower) scan(skipExisting bool) error {
	began := time.Now()
	found, err := f.list()
	if err != nil {
		return unreadable(f.pattern, err)
	}
	f.keepFiles(found)
	found = f.findLostFiles(found)
	known := slices.Clone(f.files)
	settled := true
	for _, c := range found {
		if !c.taken && c.info.Size() > 0 && (c.matched || f.missed(c)) {
			settled = f.adopt(c, known, skipExisting) && settled
		}
	}
	f.files = slices.DeleteFunc(f.files, f.giveUpOn)
	slices.SortStableFunc(f.files, func(a, b *followed) int { return cmp.Compare(a.rank(), b.rank()) })
	if f.due = began.Add(scanInterval); f.scanned.IsZero() {
		f.scanned = began
	} else if since := began.Add(-clockSlack); settled && since.After(f.scanned) {
		f.scanned = since
	}
	return nil
}

// missed reports whether a file was written and rotated since the last scan. A file that is still being
// compressed looks new, whatever it holds.
func (f *follower) missed(c *candidate) bool {
	plain, zipped := strings.CutSuffix(c.path, ".gz")
	return c.rotated && !f.scanned.IsZero() && c.info.ModTime().After(f.scanned) && (!zipped || !isPresent(plain))
}

// rank puts rotated files first, the oldest foremost.
func (f *followed) rank() int64 {
	if f.reading == nil || f.reading.rotated.IsZero() {
		return math.MaxInt64
	}
	return f.info.ModTime().UnixNano()
}

// list returns the files that match, their rotated forms and those known already, each once, oldest first.
func (f *follower) list() (found []*candidate, _ error) {
	matched, err := glob(f.pattern)
	longer, _ := glob(f.pattern + "?*")
	isMatched := map[string]bool{}
	for _, file := range matched {
		isMatched[file.path] = true
		found = append(found, &candidate{listed: file, matched: true})
	}
	for _, c := range found {
		c.rotated = isRotated(c.path, func(origin string) bool { return isMatched[origin] })
	}
	for _, file := range longer {
		if isRotated(file.path, func(origin string) bool { match, _ := filepath.Match(f.pattern, origin); return match }) {
			found = append(found, &candidate{listed: file, rotated: true})
		}
	}
	for _, file := range f.files {
		if info, err := os.Stat(file.path); err == nil && !isMatched[file.path] && info.Mode().IsRegular() {
			found = append(found, &candidate{listed: listed{file.path, info}})
		}
	}
	return distinct(found), err
}

// distinct drops later names for the same file, and sorts by age.
func distinct(found []*candidate) []*candidate {
	byInode := map[uint64][]*candidate{}
	found = slices.DeleteFunc(found, func(c *candidate) bool {
		others := byInode[inode(c.info)]
		byInode[inode(c.info)] = append(others, c)
		return slices.ContainsFunc(others, func(other *candidate) bool { return os.SameFile(c.info, other.info) })
	})
	slices.SortStableFunc(found, func(a, b *candidate) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	return found
}

// isRotated reports whether a path is an origin followed by a number or date, by .gz, or by both.
func isRotated(path string, isOrigin func(string) bool) bool {
	path, zipped := strings.CutSuffix(path, ".gz")
	if zipped && isOrigin(path) {
		return true
	}
	for end := len(strings.TrimRight(path, "0123456789._-T")); end < len(path)-1; end++ {
		if strings.IndexByte("._-", path[end]) >= 0 && isOrigin(path[:end]) {
			return true
		}
	}
	return false
}

// keepFiles follows files through renames, and sends cursors whose file has gone looking.
func (f *follower) keepFiles(found []*candidate) {
	byInode := map[uint64][]*candidate{}
	for _, c := range found {
		byInode[inode(c.info)] = append(byInode[inode(c.info)], c)
	}
	for _, file := range f.files {
		if file.info == nil {
			continue
		}
		alike := byInode[inode(file.info)]
		at := slices.IndexFunc(alike, func(c *candidate) bool { return os.SameFile(c.info, file.info) })
		switch {
		case at >= 0 && (file.reading != nil || stamp(alike[at].info) == stamp(file.info)):
			f.settle(file, alike[at])
		case file.reading == nil:
			file.info = nil
		case file.reading.rotated.IsZero():
			file.reading.rotated = time.Now()
		}
	}
}

func (f *follower) settle(file *followed, c *candidate) {
	if file.path != c.path || file.info == nil {
		f.saved = nil
	}
	file.listed, c.taken = c.listed, true
	if r := file.reading; r != nil && c.matched && !c.rotated {
		r.rotated = time.Time{}
	} else if r != nil && r.rotated.IsZero() {
		r.rotated = time.Now()
	}
}

// findLostFiles tries the likeliest files first, since several may start alike. It returns found, with any that it adds.
func (f *follower) findLostFiles(found []*candidate) []*candidate {
	lost := slices.DeleteFunc(slices.Clone(f.files), func(file *followed) bool { return file.info != nil })
	for _, likely := range []func(*followed, *candidate) bool{
		func(file *followed, c *candidate) bool { return file.cursor.Inode == inode(c.info) },
		func(file *followed, c *candidate) bool { return file.path == c.path },
		func(file *followed, _ *candidate) bool { return file.cursor.Print.Size > 0 },
	} {
		lost = slices.DeleteFunc(lost, func(file *followed) bool {
			for _, c := range slices.Backward(found) {
				if !c.taken && likely(file, c) && f.claim(file, c) {
					return true
				}
			}
			return false
		})
	}
	for _, file := range lost {
		found = f.searchFolder(file, found)
	}
	return found
}

// searchFolder looks for a file under any name that starts like its old one, as app-2031-05-01.log does
// for app.log. If that finds it, files with names of the same form count as rotated too.
func (f *follower) searchFolder(file *followed, found []*candidate) []*candidate {
	stem, _, _ := strings.Cut(filepath.Base(file.path), ".")
	kin, _ := glob(globQuoter.Replace(filepath.Join(filepath.Dir(file.path), stem)) + "?*")
	kin = slices.DeleteFunc(kin, func(k listed) bool {
		return slices.ContainsFunc(found, func(c *candidate) bool { return os.SameFile(c.info, k.info) })
	})
	slices.SortFunc(kin, func(a, b listed) int { return b.info.ModTime().Compare(a.info.ModTime()) })
	at := slices.IndexFunc(kin, func(k listed) bool { return file.cursor.Print.Size > 0 && f.claim(file, &candidate{listed: k}) })
	for i, other := range kin {
		if at >= 0 && nameForm(other.path) == nameForm(kin[at].path) {
			found = append(found, &candidate{listed: other, rotated: true, taken: i == at})
		}
	}
	return found
}

func nameForm(path string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, strings.TrimSuffix(path, ".gz"))
}

// claim moves a cursor to a file if that has its content.
func (f *follower) claim(file *followed, c *candidate) bool {
	if file.cursor.Finished == stamp(c.info) {
		f.settle(file, c)
		return true
	}
	opened := f.open(c)
	if opened == nil {
		return false
	}
	if same, _ := opened.startsWith(file.cursor.Print, f.pulse); !same {
		opened.close()
		return false
	}
	f.read(file, c, opened)
	return true
}

// open returns nil if the file cannot be read, or is no longer the one that was listed.
func (f *follower) open(c *candidate) *content {
	opened, err := openContent(c.path)
	if err != nil {
		if !errors.Is(err, os.ErrNotExist) {
			f.report(c.path, errors.Unwrap(err))
		}
		return nil
	}
	delete(f.faults, c.path)
	if !os.SameFile(opened.info, c.info) {
		opened.close()
		return nil
	}
	return opened
}

func (f *follower) read(file *followed, c *candidate, opened *content) {
	file.reading = newReading(f.turn, opened, file.cursor)
	file.reading.follow = true
	f.settle(file, c)
}

// adopt starts on a file that no cursor is in, and reports whether it could.
func (f *follower) adopt(c *candidate, known []*followed, skipExisting bool) bool {
	opened := f.open(c)
	if opened == nil {
		return false
	}
	if original := originalOf(c, opened, known); original != nil && original.info != nil {
		opened.close() // a copy, which the cursor will move to once the original is truncated or removed
		return true
	} else if original != nil { // a copy from before the last lines that were read in the original
		skipExisting = true
	}
	file := &followed{cursor: &cursor{}}
	if skipExisting && opened.zipped {
		file.cursor.Skip = math.MaxInt64
	} else if skipExisting {
		file.cursor.Skip = opened.info.Size()
		existing, _ := sampleOf(opened.file, opened.info.Size())
		file.cursor.Print = existing.fingerprint()
	}
	f.files = append(f.files, file)
	f.read(file, c, opened)
	return true
}

// originalOf returns the known file that a rotated one starts like, or nil.
func originalOf(c *candidate, opened *content, known []*followed) *followed {
	if !c.rotated {
		return nil
	}
	head := opened.head()
	for _, file := range known {
		if filepath.Dir(file.path) != filepath.Dir(c.path) {
			continue
		}
		if start := file.start(); len(start) > 0 && (bytes.HasPrefix(start, head) || file.info != nil && bytes.HasPrefix(head, start)) {
			return file
		}
	}
	return nil
}

// start returns the start of the content that a cursor is in, as far as it is known.
func (f *followed) start() []byte {
	switch {
	case f.reading != nil:
		if head := f.reading.head(); bytes.HasPrefix(head, f.reading.seen.head) {
			return head
		}
		return f.reading.seen.head // it has just been truncated
	case f.info == nil:
		return f.head
	}
	opened, err := openContent(f.path)
	if err != nil {
		return f.head
	}
	defer opened.close()
	return opened.head()
}

// giveUpOn reports whether a cursor has found no file.
func (f *follower) giveUpOn(file *followed) bool {
	if file.info != nil || f.faults[file.path] != "" && isPresent(file.path) {
		return false
	}
	if f.saved = nil; file.cursor.Finished == "" {
		f.task.Log.Warn(file.path + " was truncated, replaced or removed, and no copy of it was found; any lines that were still unread are gone")
	}
	return true
}

func isPresent(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}
