package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver
	sqlite3 "modernc.org/sqlite/lib"

	"rainband/daemon/internal/durable"
	"rainband/daemon/internal/sqliteerr"
)

// Files lists the files that a SQLite store in a folder may have, in the order in which to remove them.
func Files(dir string) []string {
	path := filepath.Join(dir, FileName)
	return []string{path + "-wal", path + "-shm", path}
}

func (db *DB) openSQLite(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err == nil {
		err = db.ensureFile(path)
	}
	if err != nil {
		return fmt.Errorf("cannot open the store: %w", err)
	}
	db.name = "the store " + path
	db.dialect = dialect{
		placeholders:  func(statement string) string { return statement },
		types:         strings.NewReplacer("{bytes}", "BLOB", "{often updated}", "WITHOUT ROWID"),
		maxRows:       32,
		findSchema:    `SELECT count(*) FROM sqlite_schema WHERE name = 'rainband_schema'`,
		hopeless:      hopelessInSQLite,
		beforeEntries: sizeLog,
	}
	// Waiting for a lock cannot be interrupted, so it ends before the patience does, with its own message.
	pragmas := []string{fmt.Sprintf("busy_timeout(%d)", db.patience.Milliseconds()/2), "cache_size(-65536)"}
	// A statement of many rows keeps the old form of each page it changes, which would otherwise go through a temporary file.
	pragmas = append(pragmas, "temp_store(MEMORY)")
	if db.throwaway {
		pragmas = append(pragmas, "journal_mode(MEMORY)", "synchronous(OFF)")
	} else {
		pragmas = append(pragmas, "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(ON)", "journal_size_limit(67108864)")
	}
	source := url.URL{Scheme: "file", Path: path, RawQuery: url.Values{"_pragma": pragmas, "_txlock": {"immediate"}}.Encode()}
	if db.pool, err = sql.Open("sqlite", source.String()); err != nil {
		return err
	}
	if err := sqliteerr.RetryBusy(db.patience/2, func() error { return db.ensureSchema(ctx) }); err != nil {
		return errors.Join(err, db.Close())
	}
	return nil
}

// sizeLog lets the write-ahead log of a large store grow further before it is copied into the database. Scattered keys
// change a page each, so at SQLite's own limit every commit of a thousand would be written, and synced, twice.
func sizeLog(t *tx) {
	const fewestPages, mostPages = 1000, 8000
	var pages int
	t.one(`PRAGMA page_count`, nil, &pages)
	t.exec(fmt.Sprint(`PRAGMA wal_autocheckpoint = `, min(max(pages, fewestPages), mostPages)))
}

// ensureFile makes the file before SQLite does, which would let everybody read it.
func (db *DB) ensureFile(path string) error {
	if _, err := os.Stat(path); db.mustExist || !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

func hopelessInSQLite(err error) bool {
	code := sqliteerr.Code(err)
	return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || code == sqlite3.SQLITE_TOOBIG
}
