package store

import (
	"database/sql"
	"time"
)

// Pool lets tests do to a store what other programs might.
func (db *DB) Pool() *sql.DB { return db.pool }

// SetPatience lets a test be impatient with only the calls that must fail.
func (db *DB) SetPatience(limit time.Duration) { db.patience = limit }
