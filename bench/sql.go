package main

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"rainband/tests/testkit"
)

// bareTransaction is how many rows a bare loop commits at once.
const bareTransaction = 10_000

func benchSQL(b *bench) {
	b.withServer("SQLite", func(t *trial) {
		path := filepath.Join(t.TempDir(), "bench.db")
		db := openDatabase(t, "sqlite", path+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
		b.compare(2*b.words, db.transfer("`sql` bolt on SQLite", fmt.Sprintf("path: %q", path), db.insertEach))
	})
	b.withServer("PostgreSQL", func(t *trial) {
		url := testkit.StartPostgres(t, "fsync=on").URL
		db := openDatabase(t, "pgx", url)
		b.compare(2*b.words, db.transfer("`sql` bolt on PostgreSQL", fmt.Sprintf("url: %q", url), db.insertArrays))
	})
}

type database struct{ *sql.DB }

func openDatabase(t *trial, driver, source string) database {
	db, err := sql.Open(driver, source)
	t.check(err)
	t.Cleanup(func() { t.check(db.Close()) })
	return database{db}
}

func (db database) transfer(name, option string, bare func(*trial, string, []string)) transfer {
	return transfer{
		name: name, bare: bare,
		prepare: func(t *trial, table string, _ []string) string {
			_, err := db.ExecContext(t.Context(), "CREATE TABLE "+table+" (line text)")
			t.check(err)
			return fmt.Sprintf("use: sql, with: {%s, table: %s}", option, table)
		},
		stored: func(t *trial, table string) (count int) {
			t.check(db.QueryRowContext(t.Context(), "SELECT count(*) FROM "+table).Scan(&count))
			return count
		},
	}
}

func (db database) insertEach(t *trial, table string, lines []string) {
	for batch := range slices.Chunk(lines, bareTransaction) {
		tx, err := db.BeginTx(t.Context(), nil)
		t.check(err)
		insert, err := tx.PrepareContext(t.Context(), "INSERT INTO "+table+" VALUES (?)")
		t.check(err)
		for _, line := range batch {
			_, err := insert.ExecContext(t.Context(), line)
			t.check(err)
		}
		t.check(tx.Commit())
	}
}

func (db database) insertArrays(t *trial, table string, lines []string) {
	for batch := range slices.Chunk(lines, bareTransaction) {
		_, err := db.ExecContext(t.Context(), "INSERT INTO "+table+" SELECT unnest($1::text[])", batch)
		t.check(err)
	}
}
