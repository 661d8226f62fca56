package main

import (
	"bytes"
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
	name   string
	lines  []string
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
	if in := c.inputs[words]; in != nil {
		return in
	}
	in := &input{path: filepath.Join(c.dir, fmt.Sprintf("%d.txt", words)), perLine: tally{}, perWord: tally{}}
	var content bytes.Buffer
	for ; in.words < words; in.lines++ {
		line := c.lines[in.lines%len(c.lines)]
		content.WriteString(line)
		content.WriteByte('\n')
		in.perLine[line]++
		for word := range strings.FieldsSeq(line) {
			in.perWord[word]++
			in.words++
		}
	}
	t.check(os.WriteFile(in.path, content.Bytes(), 0o600))
	c.inputs[words] = in
	return in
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
