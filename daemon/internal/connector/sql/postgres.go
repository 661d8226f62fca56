package sql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
)

// maxIdentifierBytes is where PostgreSQL would cut a name short.
const maxIdentifierBytes = 63

var postgresSchemes = []string{"postgres", "postgresql"}

type postgres struct {
	pool  *sql.DB
	table *table
}

func openPostgres(with component.Options, t *table) (dialect, string, error) {
	if err := remote.CheckURL(with.Text("url"), postgresSchemes...); err != nil {
		return nil, "", err
	}
	config, err := pgx.ParseConfig(with.Text("url"))
	if err != nil {
		return nil, "", remote.BadURL(postgresSchemes[0])
	}
	config.Password = cmp.Or(with.Text("password"), config.Password)
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, remote.ConnectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "rainband")
	config.RuntimeParams["client_encoding"] = "UTF8"

	parts := strings.SplitN(with.Text("table"), ".", 2)
	for _, name := range append(t.columns(), parts...) {
		if len(name) > maxIdentifierBytes {
			return nil, "", fmt.Errorf("the name %s is longer than the %d bytes that PostgreSQL allows", quote(name), maxIdentifierBytes)
		}
	}
	t.name, t.ledger = quote(parts[0]), quote(ledgerName)
	if len(parts) == 2 {
		t.name, t.ledger = t.name+"."+quote(parts[1]), t.name+"."+t.ledger
	}
	place := fmt.Sprintf("PostgreSQL at %s/%s", net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))), config.Database)
	return &postgres{pool: stdlib.OpenDB(*config), table: t}, place, nil
}

func (p *postgres) begin(ctx context.Context) (*sql.Tx, error) {
	tx, err := p.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return nil, err
	}
	// Without the timeout, a worker that froze would keep its locks from the one that replaces it.
	if _, err := tx.ExecContext(ctx, "SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL idle_in_transaction_session_timeout = '30s'"); err != nil {
		_ = tx.Rollback() // The first error says more.
		return nil, err
	}
	return tx, nil
}

func (*postgres) lockSchema(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock(hashtext('rainband sql'))")
	return err
}

// describe takes no column for mandatory in a table with triggers, which might fill it.
func (*postgres) describe(ctx context.Context, tx *sql.Tx, name string) ([]column, error) {
	return queryColumns(ctx, tx, `
		SELECT attname, format_type(atttypid, atttypmod),
			attnotnull AND NOT atthasdef AND attidentity = '' AND typdefault IS NULL
				AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = attrelid AND NOT tgisinternal),
			typtype IN ('b', 'e') AND typcategory <> 'A' AND typname NOT IN ('json', 'jsonb') AND atttypmod = -1
		FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
		WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, name)
}

func (*postgres) sameColumn(a, b string) bool { return a == b }

// columnType makes every number numeric, since a field whose first value is 1 may go on to 1.5.
func (*postgres) columnType(sample []byte) (string, bool) {
	switch {
	case sample == nil || sample[0] == '"':
		return "text", true
	case sample[0] == '{' || sample[0] == '[':
		return "jsonb", true
	case sample[0] == 't' || sample[0] == 'f':
		return "boolean", true
	}
	return "numeric", true
}

// classify goes by the SQLSTATE, whose first two characters are its class.
func (*postgres) classify(err error) fault {
	cause, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return outage
	}
	among := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(cause.Code, prefix) })
	}
	switch {
	// Connection, deadlock, resources, shutdown, I/O, a lock's timeout, a standby, an idle transaction.
	case among("08", "40", "53", "57", "58", "55P03", "25006", "25P03"):
		return outage
	// Data, constraints, a view's check, too large or too deep, a trigger's exception.
	case among("22", "23", "44", "54000", "54001", "P0001"):
		return badRow
	case among("42P10"):
		return noUniqueIndex
	}
	return lasting
}

func (p *postgres) close() { _ = p.pool.Close() } // Every transaction has ended.
