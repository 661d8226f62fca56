package store

import (
	"context"
	"database/sql"

	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// migrations[n] takes the schema from version n to n+1. A released one is never edited, and there are
// as many as [formats.StoreSchema] says.
var migrations = [][]string{{
	`CREATE TABLE rainband_schema (version INTEGER NOT NULL)`,
	`INSERT INTO rainband_schema VALUES (0)`,
	`CREATE TABLE rainband_topologies (
		name TEXT PRIMARY KEY, id TEXT NOT NULL,
		keeper TEXT NOT NULL DEFAULT '', rank BIGINT NOT NULL DEFAULT 0, epoch BIGINT NOT NULL DEFAULT 0,
		sequence BIGINT NOT NULL DEFAULT 0, complete BOOLEAN NOT NULL DEFAULT FALSE,
		last_letter BIGINT NOT NULL DEFAULT 0)`,
	`CREATE TABLE rainband_tasks (
		topology TEXT, component TEXT, task INTEGER, tasks INTEGER NOT NULL, position {bytes}, volatile BOOLEAN NOT NULL,
		PRIMARY KEY (topology, component, task))`,
	`CREATE TABLE rainband_bolts (topology TEXT, name TEXT, id BIGINT NOT NULL UNIQUE, PRIMARY KEY (topology, name))`,
	`CREATE TABLE rainband_entries (
		bolt BIGINT, slot {bytes}, long_key {bytes}, hash BIGINT NOT NULL, shared BOOLEAN NOT NULL,
		written BIGINT NOT NULL, value {bytes} NOT NULL,
		PRIMARY KEY (bolt, slot)) {often updated}`,
	`CREATE TABLE rainband_outputs (
		topology TEXT, sequence BIGINT, component TEXT, task INTEGER, data {bytes} NOT NULL,
		PRIMARY KEY (topology, sequence, component, task))`,
	`CREATE TABLE rainband_letters (
		topology TEXT, id BIGINT, queued BOOLEAN NOT NULL, letter {bytes} NOT NULL, PRIMARY KEY (topology, id))`,
	`CREATE TABLE rainband_drops (topology TEXT, component TEXT, number BIGINT NOT NULL, PRIMARY KEY (topology, component))`,
}}

// ensureSchema brings the tables up to date. It takes no lock if they already are.
func (db *DB) ensureSchema(ctx context.Context) error {
	if db.hasSchema.Load() {
		return nil
	}
	var version int
	err := db.transact(ctx, &sql.TxOptions{ReadOnly: true}, func(t *tx) { version = db.version(t) })
	if err == nil && version < len(migrations) {
		err = db.transact(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted}, db.migrate)
	}
	db.hasSchema.Store(err == nil)
	return err
}

func (db *DB) version(t *tx) int {
	var tables int
	if t.one(db.findSchema, nil, &tables); tables > 0 {
		return db.checkVersion(t)
	}
	return 0
}

// checkVersion returns the version of tables that exist, and fails the transaction if it is newer.
func (db *DB) checkVersion(t *tx) (version int) {
	t.one(`SELECT version FROM rainband_schema`, nil, &version)
	if newer := formats.StoreSchema.Check(db.name, uint64(version)); newer != nil {
		t.fail(component.FatalError{Err: newer})
	}
	return version
}

func (db *DB) migrate(t *tx) {
	if db.lockSchema != "" {
		t.exec(db.lockSchema)
	}
	for version := db.version(t); version < len(migrations); version++ {
		for _, statement := range migrations[version] {
			t.exec(db.types.Replace(statement))
		}
		t.exec(`UPDATE rainband_schema SET version = ?`, version+1)
	}
}
