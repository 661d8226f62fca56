package file

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
	"rainband/tests/fuzzkit"
)

// readCSV returns the rows below a header, and how many were flawed.
func readCSV(t *testing.T, body []byte) (rows [][]string, flawed int) {
	t.Helper()
	task := &component.Task{Outputs: map[string][]string{component.DefaultStream: {"a", "b"}}, MaxMessageBytes: 1 << 30}
	text := lines.NewBytesReader(append([]byte("a,b\n"), body...), 1<<30)
	for table := newTable(task, component.Options{"delimiter": ",", "header_line": int64(1)}, text, new([]string)); ; {
		switch record, err := table.next(); {
		case errors.Is(err, io.EOF):
			return rows, flawed
		case err != nil:
			t.Fatal(err)
		case record.Flaw != nil:
			flawed++
		case len(table.values) > 0:
			rows = append(rows, []string{string(table.values[0]), string(table.values[1])})
		}
	}
}

func FuzzCSVAgreesWithReadingItWhole(f *testing.F) {
	seeds := []string{"1,2\r\n\r\n\"x,\"\"y\",\"two\nlines\"\n", "a,b\n , \n3, 4", "1,2,\n\"open,1\n5,6\n"}
	fuzzkit.Run(f, 2000, seeds, func(t *testing.T, body []byte) {
		got, flawed := readCSV(t, body)
		whole := csv.NewReader(bytes.NewReader(body))
		whole.FieldsPerRecord = 2
		want, err := whole.ReadAll()
		if err != nil || bytes.Contains(body, []byte("\r\r")) { // both readers of a quoted row take a CR off
			return
		}
		want = slices.DeleteFunc(want, func(row []string) bool {
			name := func(cell string) string { return strings.TrimSpace(strings.TrimPrefix(cell, "\ufeff")) }
			return strings.TrimSpace(row[0]+row[1]) == "" || (name(row[0]) == "a" && name(row[1]) == "b")
		})
		if flawed > 0 || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("it gave %q and %d flawed rows, want %q", got, flawed, want)
		}
	})
}

// However a position that is accepted is shared out anew, each line has at most one task.
func FuzzPositionsAreRefusedOrShareLinesOut(f *testing.F) {
	seeds := []string{
		`{"version":1,"files":[{"path":"a","offset":9,"line":3,"print":{"size":9,"head":1,"tail":2},"earlier":[[4,7]]}]}`,
		`{"version":1,"files":[{"path":"b","line":0,"header":["x"]},{"path":"a"}],"scanned":"2024-05-01T12:00:00Z"}`,
	}
	fuzzkit.Run(f, 1000, seeds, func(t *testing.T, text []byte) {
		const tasks = 3
		owners := map[string]map[int64]int{}
		for index := range tasks {
			start, err := startingPosition([]component.Position{text, []byte(seeds[0])}, index, tasks)
			if err != nil && !errors.As(err, new(component.FatalError)) {
				t.Fatalf("%v would be tried again", err)
			}
			for _, at := range start.Files {
				if owners[at.Path] == nil {
					owners[at.Path] = map[int64]int{}
				}
				for line := int64(1); line < 20; line++ {
					if at.owns(line, index, tasks) {
						owners[at.Path][line]++
					}
					if owners[at.Path][line] > 1 {
						t.Fatalf("line %d of %s has two tasks", line, at.Path)
					}
				}
			}
		}
	})
}
