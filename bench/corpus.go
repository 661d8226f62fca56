package main

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// corpus is the text from which inputs are cut.
type corpus struct {
	name  string
	lines []string
	// words gives what a line adds to the counts.
	words  func(line int) []string
	dir    string
	inputs map[int]*input
}

// tally says how often each word or line occurs.
type tally map[string]int

// input is a file of the corpus's lines, with the counts that every contestant must arrive at.
type input struct {
	path             string
	lines, words     int
	perLine, perWord tally
}

// loadCorpus reads a file, or with no path generates a text. Inputs will be written to dir.
func loadCorpus(path, dir string) (*corpus, error) {
	c := &corpus{name: "generated", dir: dir, inputs: map[int]*input{}}
	c.words = func(line int) []string { return strings.Fields(c.lines[line]) }
	if path == "" {
		c.lines = generateLines()
		return c, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(content) {
		return nil, fmt.Errorf("%s is not UTF-8", path)
	}
	// Contestants differ in what they take for a line's end, so all get plain LF and no byte order mark.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(content), "\ufeff"))
	if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("%s has no words", path)
	}
	c.name, c.lines = filepath.Base(path), strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	return c, nil
}

// generateLines makes the same text every time, shaped like a novel: short words are common, lines have a dozen words,
// and there are blank lines, capitals and some characters beyond ASCII.
func generateLines() []string {
	const vocabulary, lineCount, width = 50_000, 20_000, 66
	random := rand.New(rand.NewPCG(1, 2))
	endings := []string{",", ".", ";", "’s", "—", "”"}
	words := make([]string, vocabulary)
	for rank := range words {
		word := make([]byte, 2+min(rank/10, 2)+random.IntN(2+min(rank/100, 5)))
		for i := range word {
			word[i] = byte('a' + random.IntN(26))
		}
		if random.IntN(10) == 0 {
			word[0] -= 'a' - 'A'
		}
		words[rank] = string(word)
		if rank > 100 && random.IntN(4) == 0 {
			words[rank] += endings[random.IntN(len(endings))]
		}
	}
	ranks := rand.NewZipf(random, 1.1, 2, vocabulary-1)
	lines := make([]string, lineCount)
	for i := range lines {
		if random.IntN(8) == 0 {
			continue
		}
		for len(lines[i]) < width {
			lines[i] += words[ranks.Uint64()] + " "
		}
		lines[i] = strings.TrimSpace(lines[i])
	}
	return lines
}

// input returns the corpus's lines, over and over, up to the one that brings them to this many words.
func (c *corpus) input(t *trial, words int) *input {
	if c.inputs[words] == nil {
		c.inputs[words] = c.cut(t, c.linesFor(words), filepath.Join(c.dir, fmt.Sprintf("%d.txt", words)))
	}
	return c.inputs[words]
}

// linesFor returns how many lines it takes to reach a number of words.
func (c *corpus) linesFor(words int) int {
	totals, sum := make([]int, len(c.lines)), 0
	for i := range totals {
		sum += len(c.words(i))
		totals[i] = sum
	}
	passes := (words - 1) / sum
	last, _ := slices.BinarySearch(totals, words-passes*sum)
	return passes*len(c.lines) + last + 1
}

// cut writes a number of lines, shared evenly among some files.
func (c *corpus) cut(t *trial, lines int, paths ...string) *input {
	in := &input{path: paths[0], lines: lines, perLine: tally{}, perWord: tally{}}
	for i, line := range c.lines[:min(lines, len(c.lines))] {
		repeats := (lines - i + len(c.lines) - 1) / len(c.lines)
		in.perLine[line] += repeats
		for _, word := range c.words(i) {
			in.perWord[word] += repeats
			in.words += repeats
		}
	}
	for part, path := range paths {
		file, err := os.Create(path)
		t.check(err)
		out := bufio.NewWriterSize(file, 1<<20)
		for i := lines * part / len(paths); i < lines*(part+1)/len(paths); i++ {
			_, _ = out.WriteString(c.lines[i%len(c.lines)]) // Flush repeats any error.
			_ = out.WriteByte('\n')
		}
		t.check(errors.Join(out.Flush(), file.Close()))
	}
	return in
}

// wordPerLine returns the same words, each on a line of its own.
func (c *corpus) wordPerLine() *corpus {
	words := strings.Fields(strings.Join(c.lines, "\n"))
	return &corpus{lines: words, words: func(line int) []string { return words[line : line+1] }}
}

// linesWithin returns about how many lines fit in a number of bytes.
func (c *corpus) linesWithin(bytes int) int {
	size := 0
	for _, line := range c.lines {
		size += len(line) + 1
	}
	return bytes * len(c.lines) / size
}

// differs returns an error that names the first key on which got is wrong, or nil if there is none.
func (want tally) differs(got tally) error {
	if maps.Equal(want, got) {
		return nil
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(got))
	slices.Sort(keys)
	for _, key := range keys {
		if got[key] != want[key] {
			return fmt.Errorf("wrong output: %q came %d times, not %d", key, got[key], want[key])
		}
	}
	return nil
}
