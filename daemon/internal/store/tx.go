package store

import (
	"context"
	"database/sql"
	"math/bits"
	"strings"
)

const (
	// maxStatementBytes ends a statement of many rows early.
	maxStatementBytes = 4 << 20
	// rowsPerProgress is how many rows are read between two signs of progress.
	rowsPerProgress = 64
)

// tx is a transaction that keeps its first error, and does nothing after it.
type tx struct {
	ctx   context.Context
	inner *sql.Tx
	*dialect
	progress func()
	err      error
}

func (t *tx) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *tx) end() error {
	if t.err != nil {
		_ = t.inner.Rollback() // The first error is the one that explains.
		return t.err
	}
	return t.inner.Commit()
}

func (t *tx) exec(statement string, args ...any) {
	if t.err == nil {
		_, t.err = t.inner.ExecContext(t.ctx, t.placeholders(statement), args...)
		t.progress()
	}
}

// each scans every row of a query into the same variables, and calls visit for it.
func (t *tx) each(query string, args, into []any, visit func()) {
	if t.err != nil {
		return
	}
	rows, err := t.inner.QueryContext(t.ctx, t.placeholders(query), args...)
	if err != nil {
		t.fail(err)
		return
	}
	defer rows.Close()
	for count := 0; t.err == nil && rows.Next(); count++ {
		if t.fail(rows.Scan(into...)); t.err == nil {
			visit()
		}
		if count%rowsPerProgress == 0 {
			t.progress()
		}
	}
	t.fail(rows.Err())
}

// one scans a query's only row, and reports whether there was one.
func (t *tx) one(query string, args []any, into ...any) (found bool) {
	t.each(query, args, into, func() { found = true })
	return found
}

// list is the arguments of a query, or the variables for its columns.
func list(items ...any) []any { return items }

// bulk is a statement for many rows: head, then row for each of them with commas between, then tail.
type bulk struct{ head, row, tail string }

// execBulk runs a statement for count rows. lead fills the marks in its head; appendRow adds a row's
// arguments, and size says how many bytes they have. Rows go in powers of two, so few statements are prepared.
func (t *tx) execBulk(statement bulk, lead []any, count int, size func(row int) int, appendRow func(args []any, row int) []any) {
	prepared := map[int]*sql.Stmt{} // closed with the transaction
	args := lead
	for first := 0; first < count && t.err == nil; {
		rows := 1
		for bytes := size(first); rows < t.maxRows && first+rows < count && bytes < maxStatementBytes; rows++ {
			bytes += size(first + rows)
		}
		rows = 1 << (bits.Len(uint(rows)) - 1)
		if prepared[rows] == nil {
			text := statement.head + strings.Repeat(statement.row+",", rows-1) + statement.row + statement.tail
			if prepared[rows], t.err = t.inner.PrepareContext(t.ctx, t.placeholders(text)); t.err != nil {
				return
			}
		}
		args = args[:len(lead)]
		for end := first + rows; first < end; first++ {
			args = appendRow(args, first)
		}
		_, t.err = prepared[rows].ExecContext(t.ctx, args...)
		t.progress()
	}
}
