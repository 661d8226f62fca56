package file

import (
	"cmp"
	"slices"
	"time"

	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// position is a spout task's [component.Position].
type position struct {
	Files []*cursor `json:"files"`
	// Scanned is when a following spout last looked for files.
	Scanned time.Time `json:"scanned,omitzero"`
}

// Valid is for [formats.Format.ReadPosition].
func (p *position) Valid() bool {
	return p.Files != nil && !slices.ContainsFunc(p.Files, func(c *cursor) bool {
		return c == nil || min(c.Offset, c.Line, c.Print.Size) < 0 ||
			slices.ContainsFunc(c.Earlier, func(passed []int64) bool { return len(passed) == 0 })
	})
}

// cursor is a task's place in one file.
type cursor struct {
	// Path starts at the topology's folder if the file is inside it, since that folder may move.
	Path string `json:"path"`
	// Offset counts bytes of UTF-8, and Line the lines that they hold.
	Offset int64       `json:"offset"`
	Line   int64       `json:"line"`
	Print  fingerprint `json:"print"`
	Inode  uint64      `json:"inode,omitempty"`
	// Unended says that the last line had no newline.
	Unended bool `json:"unended,omitempty"`
	// Skip is how many bytes at the start hold records that are not to be emitted.
	Skip int64 `json:"skip,omitempty"`
	// Header is that of a CSV file.
	Header []string `json:"header,omitempty"`
	// Finished is the stamp that the file had when it was read to its end.
	Finished string `json:"finished,omitempty"`
	// Earlier has, for each earlier number of tasks, the last line that each of those tasks passed.
	Earlier [][]int64 `json:"earlier,omitempty"`
}

// owns reports whether the record that starts on a line is this task's to emit. Tasks take lines in turn.
func (c *cursor) owns(line int64, index, count int) bool {
	if !inTurn(line, index, count) {
		return false
	}
	for _, passed := range c.Earlier {
		if line <= passed[(line-1)%int64(len(passed))] {
			return false
		}
	}
	return true
}

func inTurn(line int64, index, count int) bool {
	return count == 1 || (line-1)%int64(count) == int64(index)
}

// forgetEarlier drops the earlier shares that the cursor has left behind.
func (c *cursor) forgetEarlier() {
	c.Earlier = slices.DeleteFunc(c.Earlier, func(passed []int64) bool { return slices.Max(passed) <= c.Line })
}

// startingPosition returns where task index of count starts, given what the tasks of the last run saved.
func startingPosition(saved []component.Position, index, count int) (position, error) {
	positions := make([]position, len(saved))
	for i, text := range saved {
		if text == nil {
			continue
		}
		if err := formats.FilePosition.ReadPosition(text, &positions[i]); err != nil {
			return position{}, err
		}
	}
	if len(saved) == count {
		return positions[index], nil
	}
	byPath := map[string][]cursor{}
	for i, earlier := range positions {
		for _, c := range earlier.Files {
			if byPath[c.Path] == nil {
				byPath[c.Path] = make([]cursor, len(saved))
			}
			byPath[c.Path][i] = *c
		}
	}
	var merged position
	for path, cursors := range byPath {
		merged.Files = append(merged.Files, mergeCursors(path, cursors))
	}
	return merged, nil
}

// mergeCursors goes back to the slowest task, and notes which later lines the others have dealt with.
func mergeCursors(path string, cursors []cursor) *cursor {
	merged := slices.MinFunc(cursors, func(a, b cursor) int { return cmp.Compare(a.Offset, b.Offset) })
	merged.Path, merged.Earlier = path, nil
	passed := make([]int64, len(cursors))
	for i, c := range cursors {
		passed[i] = c.Line
		if c.Print.Size > merged.Print.Size {
			merged.Print = c.Print
		}
		merged.Earlier = append(merged.Earlier, c.Earlier...)
	}
	merged.Earlier = append(merged.Earlier, passed)
	slices.SortFunc(merged.Earlier, slices.Compare)
	merged.Earlier = slices.CompactFunc(merged.Earlier, slices.Equal)
	merged.forgetEarlier()
	return &merged
}
