package bridge

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"rainband/multilang/component"
	"rainband/tests/fuzzkit"
)

// Another reader of Bash, which cannot run commands, must find in a value one word with its text.
func FuzzAValueStaysOneWord(f *testing.F) {
	seeds := []string{"plain", "it's $(date) `id` $HOME", "a\nb\\\n", "\x01\x7f", `'\''"`, "*; é #"}
	variables := &expand.Config{Env: expand.ListEnviron("__rainband_soh=\x01", "__rainband_del=\x7f")}
	fuzzkit.Run(f, 2000, seeds, func(t *testing.T, text []byte) {
		value, err := component.AppendString(nil, text)
		if err != nil {
			return
		}
		word, err := appendWord(nil, value)
		if (err != nil) != bytes.Contains(text, []byte{0}) || bytes.ContainsAny(word, "\n\x00\x01\x7f") {
			t.Fatalf("it became %q, %v", word, err)
		} else if err != nil {
			return
		}
		var got []string
		for parsed, err := range syntax.NewParser().WordsSeq(bytes.NewReader(word)) {
			var fields []string
			if err == nil {
				fields, err = expand.Fields(variables, parsed)
			}
			if got = append(got, fields...); err != nil {
				t.Fatalf("%s: %v", word, err)
			}
		}
		if !slices.Equal(got, []string{string(text)}) {
			t.Fatalf("%s reads as %q", word, got)
		}
	})
}

// wholeAnswers splits what a script sent, up to the first header that is malformed.
func wholeAnswers(text string) (answers []answer) {
	words := strings.Split(text, "\x00")
	for words = words[:len(words)-1]; len(words) > 0; {
		header := append(strings.SplitN(words[0], " ", 3), "", "")
		count, badCount := strconv.ParseUint(header[1], 10, 31)
		tuple, badTuple := strconv.ParseUint(header[2], 10, 64)
		if badCount != nil || badTuple != nil || int(count) >= len(words) {
			break
		}
		answers, words = append(answers, answer{header[0], tuple, words[1 : 1+count]}), words[1+count:]
	}
	return answers
}

func FuzzAnswersAreReadWhole(f *testing.F) {
	seeds := []string{
		"emit 2 1\x00a\x00b c\x00report 1 1\x000\x00end 1 0\x000\x00",
		"emit_with 7 3\x00--stream\x00s\x00--id=7\x00--anchors\x001,2\x00--\x00--json\x00",
	}
	fuzzkit.Run(f, 2000, seeds, func(t *testing.T, text []byte) {
		want := wholeAnswers(string(text))
		sh := newShell(io.Discard, bytes.NewReader(text))
		for _, answer := range want {
			got := sh.next()
			if got.verb != answer.verb || got.tuple != answer.tuple || !slices.Equal(got.args, answer.args) {
				t.Fatalf("got %+v, want %+v", got, answer)
			}
			e, err := parseEmission(got.args)
			if options := len(got.args) - len(e.values); err == nil && (got.args[options-1] != "--" || !slices.Equal(got.args[options:], e.values)) {
				t.Fatalf("%q gave the values %q", got.args, e.values)
			}
		}
	})
}
