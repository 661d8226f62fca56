package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"rainband/daemon/internal/terminal"
)

// These bound a report, and with it the work spent on suggestions. Aliases can repeat one mistake many times.
const (
	maxProblems = 100
	maxRepeats  = 1000
)

type problem struct {
	Place
	message string
}

// Report collects mistakes, and notes that stop nothing. The zero value is ready for use.
type Report struct {
	problems []problem
	// count includes repeats, and mistakes past maxProblems.
	count    int
	overflow bool
	Notes    []string
}

// Errorf records a mistake. By convention its likely fix follows a semicolon.
func (r *Report) Errorf(at Place, format string, args ...any) {
	r.count++
	if len(r.problems) == maxProblems {
		r.overflow = true
		return
	}
	if r.count > maxRepeats && r.Failed() {
		return
	}
	if found := (problem{at, fmt.Sprintf(format, args...)}); !slices.Contains(r.problems, found) {
		r.problems = append(r.problems, found)
	}
}

// Notef records something that the user should know.
func (r *Report) Notef(at Place, format string, args ...any) {
	if len(r.Notes) < maxProblems {
		r.Notes = append(r.Notes, terminal.Line(at.String()+": "+fmt.Sprintf(format, args...)))
	}
}

// Count rises with every call of Errorf.
func (r *Report) Count() int { return r.count }

// Failed reports whether there is any mistake.
func (r *Report) Failed() bool { return len(r.problems) > 0 }

// Err returns every mistake, one a line in the order of the files, or nil.
func (r *Report) Err() error {
	if !r.Failed() {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	var lines []string
	if r.overflow {
		lines = append(lines, fmt.Sprintf("more than %d mistakes; the first are:", maxProblems))
	} else if len(r.problems) > 1 {
		lines = append(lines, fmt.Sprintf("%d mistakes:", len(r.problems)))
	}
	for _, found := range r.problems {
		lines = append(lines, terminal.Line(found.String()+": "+found.message))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// Nearest returns the choice that word is probably a misspelling of, or "".
func Nearest(word string, choices []string) string {
	const longestWord = 200
	if len(word) > longestWord {
		return ""
	}
	word = fold(word)
	nearest, least := "", min(2, (len(word)+1)/2)+1
	for _, choice := range choices {
		if gap := len(choice) - len(word); max(gap, -gap) >= least {
			continue
		}
		if distance := levenshtein.Distance(word, fold(choice), nil); distance < least {
			nearest, least = choice, distance
		}
	}
	return nearest
}

var separators = strings.NewReplacer("_", "-", " ", "-")

func fold(word string) string { return separators.Replace(strings.ToLower(word)) }

// Hint returns the fix for an unknown word: the nearest choice, or else all of them.
// It is worked out only if the message is kept.
func Hint(word string, choices []string) fmt.Stringer { return hint{word, choices} }

type hint struct {
	word    string
	choices []string
}

func (h hint) String() string {
	const mostListed = 24
	switch nearest := Nearest(h.word, h.choices); {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(h.choices) == 0:
		return "there are none"
	case len(h.choices) > mostListed:
		return "choose from " + strings.Join(h.choices[:mostListed], ", ") + " and others"
	}
	return "choose from " + strings.Join(h.choices, ", ")
}
