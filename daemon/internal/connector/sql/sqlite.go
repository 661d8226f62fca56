package sql

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver
	codes "modernc.org/sqlite/lib"

	"rainband/daemon/internal/connector/remote"
	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/sqliteerr"
)

// sqliteParameters is how many values go in one statement. The driver binds each in time that grows with their number.
const sqliteParameters = 96

type sqliteFile struct {
	pool  *sql.DB
	table *table
}

func openSQLite(path, name string, t *table) (dialect, string, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = durable.MkdirAll(filepath.Dir(path))
	}
	if err != nil {
		return nil, "", err
	}
	t.name, t.ledger = quote(name), quote(ledgerName)
	// The write-ahead log lets others query the file while it is written.
	source := url.URL{Scheme: "file", Path: path, RawQuery: url.Values{
		"_pragma": {"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)", "cache_size(-32768)"},
		"_txlock": {"immediate"},
	}.Encode()}
	pool, err := sql.Open("sqlite", source.String())
	return &sqliteFile{pool: pool, table: t}, "the SQLite file " + path, err
}

func (s *sqliteFile) begin(ctx context.Context) (tx *sql.Tx, err error) {
	err = sqliteerr.RetryBusy(time.Second, func() error {
		tx, err = s.pool.BeginTx(ctx, nil)
		return err
	})
	return tx, err
}

// lockSchema has nothing to do: a transaction holds the whole file.
func (*sqliteFile) lockSchema(context.Context, *sql.Tx) error { return nil }

func (*sqliteFile) describe(ctx context.Context, tx *sql.Tx, quoted string) ([]column, error) {
	name := strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`)
	return queryColumns(ctx, tx, `SELECT name, type, "notnull" AND dflt_value IS NULL AND NOT pk, true FROM pragma_table_info(?)`, name)
}

func (*sqliteFile) sameColumn(a, b string) bool { return strings.EqualFold(a, b) }

// columnType gives none, so that each value keeps its own.
func (*sqliteFile) columnType([]byte) (string, bool) { return "", false }

func (s *sqliteFile) statement(columns []string, rows int) string {
	marks := ",(?" + strings.Repeat(",?", len(columns)-1) + ")"
	return s.table.insertStatement(columns, "VALUES "+strings.Repeat(marks, rows)[1:])
}

func (s *sqliteFile) insert(ctx context.Context, tx *sql.Tx, _ []column, columns []string, rows []row) error {
	if len(rows) == 0 {
		_, err := tx.ExecContext(ctx, "EXPLAIN "+s.statement(columns, 1), make([]any, len(columns))...)
		return err
	}
	each := max(sqliteParameters/len(columns), 1)
	whole := len(rows) / each * each
	if err := s.insertBy(ctx, tx, columns, rows[:whole], each); err != nil {
		return err
	}
	return s.insertBy(ctx, tx, columns, rows[whole:], len(rows)-whole)
}

// insertBy runs one prepared statement on each rows at a time.
func (s *sqliteFile) insertBy(ctx context.Context, tx *sql.Tx, columns []string, rows []row, each int) error {
	if len(rows) == 0 {
		return nil
	}
	statement, err := tx.PrepareContext(ctx, s.statement(columns, each))
	if err != nil {
		return err
	}
	defer statement.Close()
	brief := context.WithoutCancel(ctx) // or the driver starts a goroutine for each
	var args []any
	for some := range slices.Chunk(rows, each) {
		args = args[:0]
		for _, r := range some {
			for i, value := range r.values {
				arg, err := sqliteValue(value)
				if err != nil {
					return valueError{fmt.Errorf("%s: %w", columns[i], err)}
				}
				args = append(args, arg)
			}
		}
		if _, err := statement.ExecContext(brief, args...); err != nil {
			return err
		}
	}
	return nil
}

// sqliteValue gives lists and objects as their JSON, and so an integer beyond 64 bits, which keeps its digits.
func sqliteValue(value []byte) (any, error) {
	switch value[0] {
	case 'n':
		return nil, nil
	case 't', 'f':
		return value[0] == 't', nil
	case '"', '[', '{':
		text, err := remote.Text(value)
		return string(text), err
	}
	if bytes.ContainsAny(value, ".eE") {
		return strconv.ParseFloat(string(value), 64)
	}
	if integer, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		return integer, nil
	}
	return string(value), nil
}

func (*sqliteFile) classify(err error) fault {
	switch sqliteerr.Code(err) {
	case codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG:
		return badRow
	case codes.SQLITE_OK, codes.SQLITE_BUSY, codes.SQLITE_LOCKED, codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_NOMEM, codes.SQLITE_PROTOCOL:
		return outage
	}
	if strings.Contains(err.Error(), "ON CONFLICT clause does not match") { // It has no code of its own.
		return noUniqueIndex
	}
	return lasting
}

func (s *sqliteFile) close() { _ = s.pool.Close() } // Every transaction has ended.
