package remote

import (
	"context"
	"fmt"
	"slices"

	"rainband/multilang/component"
	"rainband/shell-adapters/lines"
)

// Destination is the part of a sink that knows one kind of server.
type Destination interface {
	// Open fails unless the server is there and would take the task's tuples. It then leaves nothing open.
	Open(ctx context.Context, task *component.Task, out component.Reporter) error
	// Write makes one attempt at a job. It is repeated unless it succeeds or returns a [LastingError].
	Write(ctx context.Context, job *Job) error
	Close(ctx context.Context)
}

// Job is tuples to write together.
type Job struct {
	// Writer and Sequence name the job, as they do a [component.Publication]. Without exactly-once, a
	// writer lasts for one life of the task.
	Writer   string
	Sequence uint64
	Runs     []Run

	reject   func(Row, error) error
	rejected map[[2]int]bool
}

// Run is consecutive tuples that have the same fields.
type Run struct {
	Fields []string
	Rows   []Row
}

// Row is one tuple of a job.
type Row struct {
	component.Tuple
	batch, index int
}

// Reject dead-letters a row that the server can never take, once however many attempts there are.
func (j *Job) Reject(row Row, cause error) error {
	place := [2]int{row.batch, row.index}
	if j.rejected[place] {
		return nil
	}
	err := j.reject(row, cause)
	j.rejected[place] = err == nil
	return err
}

func newJob(task *component.Task, p component.Publication) (*Job, error) {
	job := &Job{
		Writer: p.Writer, Sequence: p.Sequence, rejected: map[[2]int]bool{},
		reject: func(row Row, cause error) error { return p.Reject(p.Batches[row.batch], row.index, cause) },
	}
	count := 0
	for _, batch := range p.Batches {
		count += batch.Tuples.Len()
	}
	rows, start := make([]Row, 0, count), 0
	for at, batch := range p.Batches {
		fields := task.Sources[batch.Component][batch.Stream]
		if len(fields) == 0 {
			return nil, Lasting("a checkpoint holds output from %s, which is no longer among its inputs", batch.Component)
		}
		if len(job.Runs) == 0 || !slices.Equal(job.Runs[len(job.Runs)-1].Fields, fields) {
			job.Runs, start = append(job.Runs, Run{Fields: fields}), len(rows)
		}
		for i := range batch.Tuples.Len() {
			rows = append(rows, Row{batch.Tuples.At(i), at, i})
		}
		job.Runs[len(job.Runs)-1].Rows = rows[start:]
	}
	return job, nil
}

// RequireFields reports a field that an option names and one of the task's inputs lacks.
func RequireFields(task *component.Task, option string, names ...string) error {
	for _, edge := range task.Inputs {
		fields := task.Sources[edge.From][edge.Stream]
		for _, name := range names {
			if name != "" && !slices.Contains(fields, name) {
				return fmt.Errorf("%s names the field %q, but its input from %s has %v", option, name, edge.From, fields)
			}
		}
	}
	return nil
}

// Text returns what a JSON string says, or any other value as it is spelt. It may share the value's memory.
func Text(value []byte) ([]byte, error) {
	text, isString := component.Unquote(value)
	if !isString {
		return value, nil
	}
	if lines.Mangled(text, value) {
		return nil, fmt.Errorf("the text %.40s holds half a surrogate pair, which UTF-8 cannot carry", value)
	}
	return text, nil
}

// IsNull reports whether a value is JSON's null.
func IsNull(value []byte) bool { return value[0] == 'n' }
