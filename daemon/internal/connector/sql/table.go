package sql

import (
	"fmt"
	"slices"
	"strings"

	"rainband/daemon/internal/connector/remote"
)

// ledgerName is the table that holds the last sequence of each exactly-once writer.
const ledgerName = "rainband_published"

// table is the table that the options describe. Its methods write the SQL that both databases share.
type table struct {
	// name and ledger are quoted.
	name, ledger string
	key          []string
	version      string
	// shapes is the columns that each input fills.
	shapes [][]string
}

// column is what the database says of one of the table's columns.
type column struct {
	name, sqlType string
	// mandatory says that an insert without it fails.
	mandatory bool
	// scalar says that a plain cast from text makes its values, and cuts none short.
	scalar bool
}

func quote(identifier string) string { return `"` + strings.ReplaceAll(identifier, `"`, `""`) + `"` }

func joinEach(names []string, each func(string) string) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = each(name)
	}
	return strings.Join(parts, ", ")
}

func quoteAll(names []string) string { return joinEach(names, quote) }

// columns lists every column that some input fills.
func (t *table) columns() (all []string) {
	for _, name := range slices.Concat(t.shapes...) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}

func (t *table) createStatement(typeOf func(name string) string) string {
	body := joinEach(t.columns(), func(name string) string { return strings.TrimSpace(quote(name) + " " + typeOf(name)) })
	if len(t.key) > 0 {
		body += ", PRIMARY KEY (" + quoteAll(t.key) + ")"
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", t.name, body)
}

// insertStatement inserts the rows of source, which is a VALUES or a SELECT.
func (t *table) insertStatement(columns []string, source string) string {
	statement := fmt.Sprintf("INSERT INTO %s AS kept (%s) %s", t.name, quoteAll(columns), source)
	if len(t.key) == 0 {
		return statement
	}
	statement += " ON CONFLICT (" + quoteAll(t.key) + ") DO "
	rest := slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return slices.Contains(t.key, name) })
	if len(rest) == 0 {
		return statement + "NOTHING"
	}
	statement += "UPDATE SET " + joinEach(rest, func(name string) string { return quote(name) + " = excluded." + quote(name) })
	if t.version != "" {
		statement += fmt.Sprintf(" WHERE kept.%s IS NULL OR kept.%[1]s <= excluded.%[1]s", quote(t.version))
	}
	return statement
}

func (t *table) createLedgerStatement() string {
	return "CREATE TABLE " + t.ledger + " (writer text PRIMARY KEY, sequence bigint NOT NULL)"
}

// claimStatement changes a row unless the sequence is already published. The row's lock makes a
// replaced worker, which may be trying the same sequence, wait for the outcome.
func (t *table) claimStatement() string {
	return "INSERT INTO " + t.ledger + " AS kept (writer, sequence) VALUES ($1, $2) " +
		"ON CONFLICT (writer) DO UPDATE SET sequence = excluded.sequence WHERE kept.sequence < excluded.sequence"
}

// checkColumns reports a mismatch that would fail every row of an input.
func (t *table) checkColumns(found []column, same func(a, b string) bool) error {
	names := make([]string, len(found))
	for i, c := range found {
		names[i] = c.name
	}
	has := func(list []string, name string) bool {
		return slices.ContainsFunc(list, func(other string) bool { return same(name, other) })
	}
	for _, shape := range t.shapes {
		for _, field := range shape {
			if !has(names, field) {
				return remote.Lasting("the table %s has no column %s, only %s; add it, rename the field, or choose `fields`",
					t.name, quote(field), quoteAll(names))
			}
		}
		for _, c := range found {
			if c.mandatory && !has(shape, c.name) {
				return remote.Lasting("the column %s of %s is NOT NULL and has no default, but the fields are %v", quote(c.name), t.name, shape)
			}
		}
	}
	return nil
}

func (t *table) noUniqueIndex() error {
	return remote.Lasting("`key` needs a primary key or a unique index on exactly its columns; run: CREATE UNIQUE INDEX %s ON %s (%s)",
		quote(strings.Join(append(slices.Clone(t.key), "unique"), "_")), t.name, quoteAll(t.key))
}
