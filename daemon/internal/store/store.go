// Package store keeps what topologies save: state, spout positions, outputs that wait to be published, and
// dead letters. The logic is written once, in SQL that SQLite and PostgreSQL both take.
//
// Every change to a topology's data starts by updating its row in rainband_topologies, which orders the
// changes and is where a replaced keeper is turned away.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"rainband/multilang/component"
)

// FileName is what a SQLite store is called in a data folder.
const FileName = "store.db"

const defaultPatience = 10 * time.Second

// DB is an open store, for any number of topologies. It is safe for concurrent use.
type DB struct {
	pool *sql.DB
	dialect
	// name stands for the store in messages. It holds no secret.
	name string
	// hasSchema says that the tables are known to be of this version.
	hasSchema atomic.Bool

	throwaway, mustExist bool
	patience             time.Duration
}

// dialect is what differs between the databases.
type dialect struct {
	// placeholders rewrites the ? marks of a statement.
	placeholders func(statement string) string
	// types fills in the schema's {words}.
	types *strings.Replacer
	// maxRows is how many rows one statement changes. It is a power of two.
	maxRows int
	// findSchema counts the tables named rainband_schema.
	findSchema string
	// lockSchema, if set, makes other migrations wait until the transaction ends.
	lockSchema string
	// beginWrite, if set, is the first statement of a transaction that writes.
	beginWrite string
	// evict, if set, ends an open transaction on a topology (by name) whose rank is at most the one given.
	evict string
	// beforeEntries, if set, readies the database for a commit that changes entries.
	beforeEntries func(*tx)
	// hopeless reports whether trying again cannot help.
	hopeless func(err error) bool
}

// Option changes how a store is opened.
type Option func(*DB)

// Throwaway is for a SQLite file that nobody will read after this process, and so is never synced.
func Throwaway() Option { return func(db *DB) { db.throwaway = true } }

// MustExist makes a missing SQLite file an error that wraps [os.ErrNotExist].
func MustExist() Option { return func(db *DB) { db.mustExist = true } }

// Patience sets how long the store may make no progress before a call fails.
func Patience(limit time.Duration) Option { return func(db *DB) { db.patience = limit } }

// IsURL reports whether a location names a server rather than a file.
func IsURL(location string) bool { return strings.Contains(location, "://") }

// Open opens the SQLite file at a path, or the database at a postgres:// URL. A server is not contacted
// until it is needed, so it may be down.
func Open(ctx context.Context, location string, options ...Option) (*DB, error) {
	db := &DB{patience: defaultPatience}
	for _, option := range options {
		option(db)
	}
	var err error
	if IsURL(location) {
		err = db.openPostgres(location)
	} else {
		err = db.openSQLite(ctx, location)
	}
	if err != nil {
		return nil, err
	}
	return db, nil
}

// Close releases the store.
func (db *DB) Close() error { return db.pool.Close() }

// read runs queries that see one moment of the store.
func (db *DB) read(ctx context.Context, body func(*tx)) error {
	return db.use(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}, body)
}

// write runs statements that take effect together or not at all.
func (db *DB) write(ctx context.Context, body func(*tx)) error {
	return db.use(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted}, func(t *tx) {
		if db.beginWrite != "" {
			t.exec(db.beginWrite)
		}
		body(t)
	})
}

func (db *DB) use(ctx context.Context, options *sql.TxOptions, body func(*tx)) error {
	if err := db.ensureSchema(ctx); err != nil {
		return err
	}
	return db.transact(ctx, options, func(t *tx) {
		db.checkVersion(t) // a newer Rainband that shares the store may have migrated it since
		body(t)
	})
}

// transact limits the time between two signs of progress, not the whole, so that work of any size can end.
func (db *DB) transact(parent context.Context, options *sql.TxOptions, body func(*tx)) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	watchdog := time.AfterFunc(db.patience, cancel)
	defer watchdog.Stop()

	inner, err := db.pool.BeginTx(ctx, options)
	if err == nil {
		t := &tx{ctx: ctx, inner: inner, dialect: &db.dialect, progress: func() { watchdog.Reset(db.patience) }}
		body(t)
		err = t.end()
	}
	switch {
	case err == nil:
		return nil
	case parent.Err() != nil:
		return parent.Err()
	case ctx.Err() != nil:
		return fmt.Errorf("%s has not answered for %s", db.name, db.patience)
	case errors.As(err, new(component.FatalError)):
		return err
	case db.hopeless(err):
		return component.FatalError{Err: fmt.Errorf("%s: %w", db.name, err)}
	}
	return fmt.Errorf("%s: %w", db.name, err)
}
