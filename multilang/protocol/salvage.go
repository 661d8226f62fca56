package protocol

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
)

// Salvage tries many readings of a damaged block; these keep its cost linear.
const (
	maxStarts       = 256
	maxSalvageLines = 48
	maxSalvageBytes = 64 << 10
)

var (
	// messageStart finds what may be the start of a message, however damaged the rest is.
	messageStart = regexp.MustCompile(`\{\s*"|"(command|pid)"`)
	// buriedMessage finds a message whose terminator was broken up by other text.
	buriedMessage = regexp.MustCompile(`(?s)"command"\s*:\s*"(emit|ack|fail|reject|done|sync|state|forget)".*\n.*e.*n.*d`)
)

// extract finds the message in the text before a terminator, and reports the rest as stray. It finds
// none if the child merely printed the word.
func (r *Reader) extract(block []byte) (found bool, err error) {
	if r.isWhole(block) || r.salvageAround(block) || r.salvageAcross(block) {
		return true, nil
	}
	if r.stray(block); !messageStart.Match(block) {
		r.stray([]byte("end"))
		return false, nil
	}
	return false, fmt.Errorf("it wrote a message that is not a JSON object: %.200q", bytes.TrimSpace(block))
}

// endsBeside handles a terminator that shares its line with text printed just before or after it.
func (r *Reader) endsBeside(block, line []byte) bool {
	text, found := bytes.CutSuffix(line, []byte("end"))
	if !found {
		text, found = bytes.CutPrefix(line, []byte("end"))
	}
	if !found || r.cluttered || len(block) == 0 {
		return false
	}
	if r.cluttered = !r.isWhole(block) || !r.isReply(); !r.cluttered {
		r.stray(text)
	}
	return !r.cluttered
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
				if buriedMessage.Match(block[:start]) || buriedMessage.Match(block[start+size:]) {
					return false // passing over it would lose its tuples unnoticed
				}
				r.stray(block[:start])
				r.stray(block[start+size:])
				return true
			}
		}
		lineEnd = lineStart - 1
	}
	return false
}

// objectStarts lists where a message may start in text from an offset: at one of the first or last braces.
func objectStarts(text []byte, from int) []int {
	var first, last []int
	for end := len(text); len(first)+len(last) < maxStarts; {
		at := bytes.IndexByte(text[from:end], '{')
		if at < 0 {
			break
		}
		first, from = append(first, from+at), from+at+1
		if at = bytes.LastIndexByte(text[from:end], '{'); at >= 0 {
			last, end = append(last, from+at), from+at
		}
	}
	slices.Reverse(last)
	return append(first, last...)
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
