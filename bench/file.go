package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"rainband/tests/testkit"
)

const saveToFile = "use: file, with: {path: out.jsonl}"

type lineRecord struct {
	Line string `json:"line"`
}

func (in *input) text(t *trial) []byte {
	text, err := os.ReadFile(in.path)
	t.check(err)
	return text
}

// rateOf checks that output holds an object for each line of the input.
func (in *input) rateOf(t *trial, output string, elapsed time.Duration) []float64 {
	t.check(in.perLine.differs(printedField(t, output, "line")))
	return []float64{float64(in.lines) / elapsed.Seconds()}
}

// againstBareLoop holds a connector to half the rate of a loop on the standard library.
func (b *bench) againstBareLoop(what string, onRainband, bare func(*trial) []float64) {
	runs := min(b.runs, 3)
	figures := b.contest(linesPerSecond, contestant{"Rainband, " + what, runs, onRainband}, contestant{"Bare loop, " + what, runs, bare})
	b.report.atLeast("Against the bare loop, "+what, figures[0].over(figures[1]), 0.5)
}

// recordReader calls emit with the line that each record of its input holds.
type recordReader func(from io.Reader, emit func(line string)) error

func benchFile(b *bench) {
	for _, format := range []struct {
		name string
		read recordReader
	}{{"text", readText}, {"jsonl", readJSONLines}, {"csv", readCSV}} {
		prepare := func(t *trial) (*testkit.Project, *input) {
			p := pairProject(t, "use: file, outputs: [line], with: {path: in, format: "+format.name+"}", saveToFile)
			in := b.corpus.input(t, 3*b.words)
			p.Write("in", inFormat(t, format.name, in.text(t)))
			return p, in
		}
		b.againstBareLoop("`file` with "+format.name, func(t *trial) []float64 {
			p, in := prepare(t)
			result := p.MustRun("run")
			return in.rateOf(t, p.Read("out.jsonl"), result.Elapsed)
		}, func(t *trial) []float64 {
			p, in := prepare(t)
			began := time.Now()
			file, err := os.Open(p.Path("in"))
			t.check(err)
			t.check(errors.Join(saveRecords(p.Path("out.jsonl"), file, format.read), file.Close()))
			elapsed := time.Since(began)
			return in.rateOf(t, p.Read("out.jsonl"), elapsed)
		})
	}
}

// inFormat gives each line a number, and puts both in a record.
func inFormat(t *trial, format string, text []byte) string {
	if format == "text" {
		return string(text)
	}
	var records bytes.Buffer
	rows, objects := csv.NewWriter(&records), json.NewEncoder(&records)
	if format == "csv" {
		t.check(rows.Write([]string{"number", "line"}))
	}
	for number, line := range testkit.Lines(string(text)) {
		if format == "csv" {
			t.check(rows.Write([]string{fmt.Sprint(number), line}))
		} else {
			t.check(objects.Encode(map[string]any{"number": number, "line": line}))
		}
	}
	rows.Flush()
	return records.String()
}

// saveRecords appends an object for each record to a file, and syncs it.
func saveRecords(path string, from io.Reader, read recordReader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 256<<10)
	encoder := json.NewEncoder(buffered)
	err = read(from, func(line string) { _ = encoder.Encode(lineRecord{line}) }) // Flush repeats any error
	return errors.Join(err, buffered.Flush(), file.Sync(), file.Close())
}

func readText(from io.Reader, emit func(string)) error {
	scanner := bufio.NewScanner(from)
	scanner.Buffer(make([]byte, 64<<10), 64<<20)
	for scanner.Scan() {
		emit(scanner.Text())
	}
	return scanner.Err()
}

func readJSONLines(from io.Reader, emit func(string)) error {
	for decoder := json.NewDecoder(from); decoder.More(); {
		var record lineRecord
		if err := decoder.Decode(&record); err != nil {
			return err
		}
		emit(record.Line)
	}
	return nil
}

func readCSV(from io.Reader, emit func(string)) error {
	reader := csv.NewReader(from)
	reader.ReuseRecord = true
	for isHeader := true; ; isHeader = false {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !isHeader {
			emit(row[1])
		}
	}
}
