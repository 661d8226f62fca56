package sql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
)

// fault is what an error says about a write.
type fault int

const (
	outage fault = iota
	badRow
	noUniqueIndex
	lasting
)

// dialect is what differs between the databases.
type dialect interface {
	// begin starts a transaction in which every constraint is checked by the statement that breaks it.
	begin(ctx context.Context) (*sql.Tx, error)
	// lockSchema keeps other tasks from creating tables until the transaction ends.
	lockSchema(ctx context.Context, tx *sql.Tx) error
	// describe returns the columns of a table, and none if it does not exist.
	describe(ctx context.Context, tx *sql.Tx, quotedName string) ([]column, error)
	sameColumn(a, b string) bool
	// columnType gives the type of a new column for a JSON value, or for any if that is nil.
	// typed says that the value makes a difference.
	columnType(sample []byte) (sqlType string, typed bool)
	// insert writes rows of JSON values. With no rows it only tries its statement. If it fails, it may have written some.
	insert(ctx context.Context, tx *sql.Tx, found []column, columns []string, rows []row) error
	classify(err error) fault
	close()
}

// row is a tuple with its values in the order of the columns.
type row struct {
	remote.Row
	values [][]byte
}

// writer is a [remote.Destination]. Each job is one transaction.
type writer struct {
	with component.Options
	// place names the database in messages.
	place       string
	table       table
	db          dialect
	exactlyOnce bool
	// found is the table's columns, or nil until they are known.
	found []column
}

func (w *writer) Open(ctx context.Context, task *component.Task, _ component.Reporter) (err error) {
	w.exactlyOnce = task.ExactlyOnce
	w.table = table{key: w.with.List("key"), version: w.with.Text("version")}
	for _, edge := range task.Inputs {
		w.table.shapes = append(w.table.shapes, w.chosen(task.Sources[edge.From][edge.Stream]))
	}
	if path := w.with.Text("path"); path != "" {
		w.db, w.place, err = openSQLite(connector.Path(task, path), w.with.Text("table"), &w.table)
	} else {
		w.db, w.place, err = openPostgres(w.with, &w.table)
	}
	if err != nil {
		return err
	}
	if err = w.rehearse(ctx); err != nil {
		w.db.close()
	}
	return w.explain(err)
}

// valueError is a value that cannot be sent to the database.
type valueError struct{ error }

func (w *writer) chosen(fields []string) []string {
	if chosen := w.with.List("fields"); len(chosen) > 0 {
		return chosen
	}
	return fields
}

// rehearse does all that a write does but add rows, so that what would fail them all fails the start.
// It keeps the tables that it creates, unless their types must wait for the first tuples.
func (w *writer) rehearse(ctx context.Context) error {
	tx, err := w.db.begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It has nothing to undo after a commit or a lost connection.
	if _, err := w.prepare(ctx, tx, nil); err != nil {
		return err
	}
	if _, typed := w.db.columnType(nil); typed {
		return nil
	}
	return tx.Commit()
}

// prepare creates what is missing, checks what is not, and returns the table's columns.
func (w *writer) prepare(ctx context.Context, tx *sql.Tx, job *remote.Job) ([]column, error) {
	if w.exactlyOnce {
		if _, err := w.ensure(ctx, tx, w.table.ledger, w.table.createLedgerStatement()); err != nil {
			return nil, fmt.Errorf("exactly-once needs the table %s: %w", w.table.ledger, err)
		}
		if _, err := tx.ExecContext(ctx, "EXPLAIN "+w.table.claimStatement(), "", 0); err != nil {
			return nil, err
		}
	}
	create := ""
	if w.with.Bool("create") {
		create = w.table.createStatement(func(name string) string {
			sqlType, _ := w.db.columnType(firstValue(job, name))
			return sqlType
		})
	}
	found, err := w.ensure(ctx, tx, w.table.name, create)
	if err == nil {
		err = w.table.checkColumns(found, w.db.sameColumn)
	}
	for i := 0; err == nil && i < len(w.table.shapes); i++ {
		err = w.db.insert(ctx, tx, found, w.table.shapes[i], nil)
	}
	return found, err
}

func (w *writer) ensure(ctx context.Context, tx *sql.Tx, name, create string) ([]column, error) {
	found, err := w.db.describe(ctx, tx, name)
	if err != nil || len(found) > 0 {
		return found, err
	}
	if create == "" {
		return nil, remote.Lasting("there is no table %s, and `create` is false", name)
	}
	if err := w.db.lockSchema(ctx, tx); err != nil {
		return nil, err
	}
	if found, err = w.db.describe(ctx, tx, name); err != nil || len(found) > 0 {
		return found, err
	}
	if _, err := tx.ExecContext(ctx, create); err != nil {
		return nil, fmt.Errorf("cannot create the table %s: %w", name, err)
	}
	return w.db.describe(ctx, tx, name)
}

// firstValue returns the first value of a field that is not null, or nil.
func firstValue(job *remote.Job, field string) []byte {
	if job == nil {
		return nil
	}
	for _, run := range job.Runs {
		at := slices.Index(run.Fields, field)
		for i := 0; at >= 0 && i < len(run.Rows); i++ {
			if value := run.Rows[i].Values(nil)[at]; !remote.IsNull(value) {
				return value
			}
		}
	}
	return nil
}

func (w *writer) Write(ctx context.Context, job *remote.Job) error {
	err := w.write(ctx, job)
	if err != nil {
		w.found = nil // its creation may have been undone
	}
	return w.explain(err)
}

func (w *writer) write(ctx context.Context, job *remote.Job) error {
	tx, err := w.db.begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // As in rehearse.
	if w.found == nil {
		if w.found, err = w.prepare(ctx, tx, job); err != nil {
			return err
		}
	}
	if w.exactlyOnce {
		result, err := tx.ExecContext(ctx, w.table.claimStatement(), job.Writer, int64(job.Sequence))
		if err != nil {
			return err
		}
		if claimed, err := result.RowsAffected(); err != nil {
			return err
		} else if claimed == 0 {
			return tx.Commit()
		}
	}
	for _, run := range job.Runs {
		if err := w.writeRun(ctx, tx, job, run); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (w *writer) writeRun(ctx context.Context, tx *sql.Tx, job *remote.Job, run remote.Run) error {
	const rowsPerStatement = 16384
	columns := w.chosen(run.Fields)
	for tuples := range slices.Chunk(run.Rows, rowsPerStatement) {
		rows, err := w.arrange(job, run.Fields, columns, tuples)
		if err == nil {
			err = w.insertOrSplit(ctx, tx, job, columns, rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// arrange picks each tuple's values, and rejects one whose key or version is null.
func (w *writer) arrange(job *remote.Job, fields, columns []string, tuples []remote.Row) ([]row, error) {
	positions, needed := make([]int, len(columns)), make([]bool, len(columns))
	for i, name := range columns {
		if positions[i] = slices.Index(fields, name); positions[i] < 0 {
			return nil, remote.Lasting("a checkpoint holds output without the field %s", name)
		}
		needed[i] = slices.Contains(required(w.with), name)
	}
	rows, picked := make([]row, 0, len(tuples)), make([][]byte, 0, len(tuples)*len(columns))
	var values [][]byte
	for _, tuple := range tuples {
		if values = tuple.Values(values[:0]); len(values) != len(fields) {
			return nil, remote.Lasting("a checkpoint holds output with other fields than %v", fields)
		}
		var flaw error
		for i, at := range positions {
			if picked = append(picked, values[at]); needed[i] && remote.IsNull(values[at]) {
				flaw = fmt.Errorf("%s is null, and a key or a version cannot be", columns[i])
			}
		}
		if flaw == nil {
			rows = append(rows, row{tuple, picked[len(picked)-len(columns):]})
		} else if err := job.Reject(tuple, flaw); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// insertOrSplit halves the rows until those that the database refuses stand alone.
func (w *writer) insertOrSplit(ctx context.Context, tx *sql.Tx, job *remote.Job, columns []string, rows []row) error {
	if len(rows) == 0 {
		return nil
	}
	if _, err := tx.ExecContext(ctx, "SAVEPOINT attempt"); err != nil {
		return err
	}
	refusal := w.db.insert(ctx, tx, w.found, columns, rows)
	if refusal == nil {
		_, err := tx.ExecContext(ctx, "RELEASE attempt")
		return err
	}
	if _, unfit := errors.AsType[valueError](refusal); !unfit && w.db.classify(refusal) != badRow {
		return refusal
	}
	if _, err := tx.ExecContext(ctx, "ROLLBACK TO attempt; RELEASE attempt"); err != nil {
		return fmt.Errorf("%w, after %v", err, refusal) //nolint:errorlint // Only the first decides what happens next.
	}
	if len(rows) == 1 {
		return job.Reject(rows[0].Row, fmt.Errorf("the table %s refuses the row: %w", w.table.name, refusal))
	}
	if err := w.insertOrSplit(ctx, tx, job, columns, rows[:len(rows)/2]); err != nil {
		return err
	}
	return w.insertOrSplit(ctx, tx, job, columns, rows[len(rows)/2:])
}

// explain names the database in an error, and marks the error if it is no outage.
func (w *writer) explain(err error) error {
	if err == nil {
		return nil
	}
	if _, marked := errors.AsType[remote.LastingError](err); !marked {
		switch w.db.classify(err) {
		case outage:
		case noUniqueIndex:
			err = w.table.noUniqueIndex()
		default:
			err = remote.LastingError{Err: err}
		}
	}
	return fmt.Errorf("%s: %w", w.place, err)
}

func (w *writer) Close(context.Context) { w.db.close() }

func queryColumns(ctx context.Context, tx *sql.Tx, query, name string) (found []column, err error) {
	rows, err := tx.QueryContext(ctx, query, name)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var c column
		if err := rows.Scan(&c.name, &c.sqlType, &c.mandatory, &c.scalar); err != nil {
			return nil, err
		}
		found = append(found, c)
	}
	return found, rows.Err()
}
