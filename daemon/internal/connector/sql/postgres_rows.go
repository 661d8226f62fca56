package sql

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"rainband/daemon/internal/connector/remote"
)

// insert sends many rows in each parameter, so the limit on their number never applies, and leaves
// the server to convert each value to its column's type.
func (p *postgres) insert(ctx context.Context, tx *sql.Tx, found []column, columns []string, rows []row) error {
	targets, send := make([]column, len(columns)), asArrays
	for i, name := range columns {
		if targets[i] = found[slices.IndexFunc(found, func(c column) bool { return c.name == name })]; !targets[i].scalar {
			send = asDocument
		}
	}
	source, args, err := send(targets, rows)
	if err == nil {
		_, err = tx.ExecContext(ctx, p.table.insertStatement(columns, p.newest(columns, source)), args...)
	}
	return err
}

func alias(column int) string { return "c" + strconv.Itoa(column) }

// asArrays sends an array of text for each column, which the server reads faster than JSON. Its query,
// like that of asDocument, gives each column under its alias, and the row's position as ordinality.
func asArrays(targets []column, rows []row) (query string, args []any, err error) {
	var casts, arrays, aliases []string
	for i, target := range targets {
		texts := make(pgtype.FlatArray[[]byte], len(rows))
		for at, r := range rows {
			if remote.IsNull(r.values[i]) {
				continue
			}
			if texts[at], err = remote.Text(r.values[i]); err != nil {
				return "", nil, valueError{fmt.Errorf("%s: %w", target.name, err)}
			}
		}
		args, aliases = append(args, texts), append(aliases, alias(i))
		casts = append(casts, fmt.Sprintf("%s::%s AS %[1]s", alias(i), target.sqlType))
		arrays = append(arrays, fmt.Sprintf("$%d::text[]", i+1))
	}
	return fmt.Sprintf("SELECT %s, ordinality FROM unnest(%s) WITH ORDINALITY AS sent (%s, ordinality)",
		strings.Join(casts, ", "), strings.Join(arrays, ", "), strings.Join(aliases, ", ")), args, nil
}

// asDocument sends one JSON array of objects, which can fill a column of any type.
func asDocument(targets []column, rows []row) (query string, args []any, err error) {
	var keys, typed []string
	for i, target := range targets {
		keys, typed = append(keys, `,"`+alias(i)+`":`), append(typed, alias(i)+" "+target.sqlType)
	}
	keys[0] = ",{" + keys[0][1:]
	var objects []byte
	for _, r := range rows {
		for i, value := range r.values {
			objects = append(append(objects, keys[i]...), value...)
		}
		objects = append(objects, '}')
	}
	query = fmt.Sprintf("SELECT * FROM ROWS FROM (json_to_recordset($1::text::json) AS (%s)) WITH ORDINALITY", strings.Join(typed, ", "))
	return query, []any{"[" + string(objects[min(len(objects), 1):]) + "]"}, nil
}

// newest selects the rows to insert. One statement may not update a row twice, so it keeps the newest
// of each key; sorting by key also makes deadlocks between parallel tasks rare.
func (p *postgres) newest(columns []string, source string) string {
	aliasOf := func(name string) string { return alias(slices.Index(columns, name)) }
	from := fmt.Sprintf("%s FROM (%s) AS typed", joinEach(columns, aliasOf), source)
	if len(p.table.key) == 0 {
		return "SELECT " + from
	}
	key, order := joinEach(p.table.key, aliasOf), "ordinality DESC"
	if p.table.version != "" {
		order = aliasOf(p.table.version) + " DESC, " + order
	}
	return fmt.Sprintf("SELECT DISTINCT ON (%s) %s ORDER BY %[1]s, %[3]s", key, from, order)
}
