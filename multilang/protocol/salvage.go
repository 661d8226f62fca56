package protocol

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// Salvage tries many readings of a damaged block; these keep its cost linear.
const (
	maxStarts       = 256
	maxSalvageLines = 48
	maxSalvageBytes = 64 << 10
)

// extract finds the message in the text before a terminator, and reports the rest as stray.
func (r *Reader) extract(block []byte) error {
	if r.isWhole(block) || r.salvageAround(block) || r.salvageAcross(block) {
		return nil
	}
	r.stray(block)
	return fmt.Errorf("it wrote a message that is not a JSON object: %.200q", bytes.TrimSpace(block))
}

// isReply reports whether the frame holds a child's message, and not some JSON that it printed.
func (r *Reader) isReply() bool {
	var keys struct{ Command, Pid json.RawMessage }
	return json.Unmarshal(r.frame.Envelope, &keys) == nil && (keys.Command != nil || keys.Pid != nil)
}

// salvageAround handles text before or after a message. It takes the last message that ends a line.
func (r *Reader) salvageAround(block []byte) bool {
	tries := 0
	for lineEnd := len(block) - 1; lineEnd > 0; {
		lineStart := bytes.LastIndexByte(block[:lineEnd], '\n') + 1
		for _, start := range objectStarts(block[:lineEnd], lineStart) {
			if tries++; tries > 2*maxStarts {
				return false
			}
			size := r.cut(block[start:])
			if size < 0 {
				continue
			}
			restOfLine, _, _ := bytes.Cut(block[start+size:], []byte("\n"))
			if (start == lineStart || len(bytes.TrimSpace(restOfLine)) == 0) && r.isReply() {
				r.stray(block[:start])
				r.stray(block[start+size:])
				return true
			}
		}
		lineEnd = lineStart - 1
	}
	return false
}

// objectStarts lists where a message may start in text from an offset: there, or at one of the last braces.
func objectStarts(text []byte, from int) []int {
	var starts []int
	for end := len(text); len(starts) < maxStarts; {
		at := bytes.LastIndexByte(text[from:end], '{')
		if at < 0 {
			break
		}
		end = from + at
		starts = append(starts, end)
	}
	if len(starts) == maxStarts {
		starts = append(starts, from)
	}
	slices.Reverse(starts)
	return starts
}

// salvageAcross handles whole lines of text between the lines of a message.
func (r *Reader) salvageAcross(block []byte) bool {
	if len(block) > maxSalvageBytes || bytes.Count(block, []byte("\n")) > maxSalvageLines {
		return false
	}
	lines := slices.Collect(bytes.Lines(block))
	for count := 1; count < len(lines)-1; count++ {
		for from := 1; from+count < len(lines); from++ {
			if r.isWhole(slices.Concat(slices.Concat(lines[:from], lines[from+count:])...)) && r.isReply() {
				r.stray(slices.Concat(lines[from : from+count]...))
				return true
			}
		}
	}
	return false
}
