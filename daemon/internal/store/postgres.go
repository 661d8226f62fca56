package store

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"rainband/daemon/internal/hostport"
)

// errBadURL never quotes the URL, since nobody can tell where the password is in a malformed one.
var errBadURL = errors.New("the store's URL is not of the form postgres://user:password@host:port/database?option=value " +
	"(percent-encode any of @ / ? # % in the password, and check the options and the files that they name)")

// CheckURL reports whether a location is a well-formed postgres:// URL.
func CheckURL(location string) error {
	if !hostport.IsServerURL(location, "postgres", "postgresql") {
		return errBadURL
	}
	return nil
}

func (db *DB) openPostgres(location string) error {
	if err := CheckURL(location); err != nil {
		return err
	}
	config, err := pgx.ParseConfig(location)
	if err != nil {
		return errBadURL
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "rainband"
	}
	db.name = fmt.Sprintf("the PostgreSQL store at %s/%s", net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port))), config.Database)
	db.dialect = dialect{
		placeholders: numberPlaceholders,
		// Room in each page lets an update stay there, and leave the index alone.
		types:      strings.NewReplacer("{bytes}", "BYTEA", "{often updated}", "WITH (fillfactor = 50)"),
		maxRows:    1024,
		findSchema: `SELECT count(*) FROM pg_tables WHERE tablename = 'rainband_schema' AND schemaname = current_schema()`,
		lockSchema: `SELECT pg_advisory_xact_lock(hashtext('rainband_schema'))`,
		// The server gives up on a writer that has gone quiet, as the writer itself would have.
		beginWrite: fmt.Sprint(`SET LOCAL idle_in_transaction_session_timeout = `, 2*db.patience.Milliseconds()),
		// A keeper that froze or was cut off in mid-commit would hold the row for good. Its transaction is the row's xmax.
		evict: `SELECT pg_terminate_backend(a.pid) FROM pg_stat_activity a, rainband_topologies t
			WHERE t.name = ? AND t.rank <= ? AND a.backend_xid = t.xmax AND a.usename = current_user`,
		hopeless: hopelessInPostgres,
	}
	db.pool = stdlib.OpenDB(*config)
	return nil
}

func numberPlaceholders(statement string) string {
	var numbered strings.Builder
	for i, piece := range strings.Split(statement, "?") {
		if i > 0 {
			numbered.WriteString("$" + strconv.Itoa(i))
		}
		numbered.WriteString(piece)
	}
	return numbered.String()
}

func hopelessInPostgres(err error) bool {
	const limitExceeded = "54000"
	cause, ok := errors.AsType[*pgconn.PgError](err)
	return ok && cause.Code == limitExceeded
}
