package store

import "database/sql"

// Pool lets tests do to a store what other programs might.
func (db *DB) Pool() *sql.DB { return db.pool }
