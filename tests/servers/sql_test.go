package servers

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"rainband/tests/testkit"
)

// database is an empty database, and the option that names it.
type database struct {
	*testing.T
	pool   *sql.DB
	option string
}

func openDatabase(t *testing.T, driver, source, option string) database {
	pool := must(sql.Open(driver, source))
	pool.SetMaxIdleConns(0) // so that a restarted server leaves none broken
	t.Cleanup(func() { pool.Close() })
	return database{t, pool, option}
}

func postgresAt(t *testing.T, url string) database {
	return openDatabase(t, "pgx", url, "url: "+strconv.Quote(url))
}

func newSQLite(t *testing.T) database {
	path := filepath.Join(t.TempDir(), "out.db")
	return openDatabase(t, "sqlite", path+"?_pragma=busy_timeout(60000)", "path: "+strconv.Quote(path))
}

func (d database) sink(with string) string { return "use: sql, with: {" + d.option + ", " + with + "}" }

func (d database) exec(statement string) {
	d.Helper()
	if _, err := d.pool.ExecContext(d.Context(), statement); err != nil {
		d.Fatal(err)
	}
}

// rows returns each row with | between its columns, or none if the query fails.
func (d database) rows(query string) (lines []string) {
	rows, err := d.pool.QueryContext(d.Context(), query)
	if err != nil {
		return nil
	}
	defer rows.Close()
	for rows.Next() {
		values := make([]any, len(must(rows.Columns())))
		for i := range values {
			values[i] = new(sql.NullString)
		}
		if err := rows.Scan(values...); err != nil {
			d.Fatal(err)
		}
		var texts []string
		for _, value := range values {
			texts = append(texts, value.(*sql.NullString).String)
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	return lines
}

func (d database) want(query string, rows ...string) {
	d.Helper()
	want(d.T, query, strings.Join(d.rows(query), "\n"), strings.Join(rows, "\n"))
}

func (d database) written() int { return len(d.rows("SELECT n FROM t")) }

var sqlCases = map[string]func(*testing.T, database){
	"creates the table, and takes odd names and values as they are": func(t *testing.T, d database) {
		project(t, pipeline("", fromFile(`'a "b"', order, n`), d.sink(`table: 'x"; DROP TABLE y; --'`)),
			`["'); DROP TABLE x; --", [1], 1]`, `["紅 $1 ?", null, 1.5]`, `["", [], 9007199254740993]`).MustRun(run()...)
		d.want(`SELECT * FROM "x""; DROP TABLE y; --" ORDER BY n`, `'); DROP TABLE x; --|[1]|1`, `紅 $1 ?||1.5`, `|[]|9007199254740993`)
	},
	"rejects only the rows that it cannot take": func(t *testing.T, d database) {
		for _, guarantee := range []string{atLeastOnce, exactlyOnce} {
			d.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (n integer NOT NULL CHECK (n NOT IN (7, 900)), other text)")
			p := project(t, pipeline(guarantee, fromFile("n"), d.sink("table: t")), append(numbers(0, 1000), "[null]", `["\ud800"]`)...)
			p.Run(run()...).WantStatus(3)
			want(t, "dead letters", len(letters(t, p)), 4)
			wantAll(t, exactlyOnce, d.rows("SELECT n FROM t"), 998)
		}
	},
	"keeps the highest version across tasks and repeats": func(t *testing.T, d database) {
		var input []string
		for i := range 3000 {
			version := i * 7 % 3000
			input = append(input, fmt.Sprintf(`[%d, %d, "v%[2]d"]`, version%3, version))
		}
		p := project(t, pipeline("", fromFile("k, v, text"), d.sink("table: t, key: k, version: v")+", parallelism: 3"), input...)
		p.MustRun(run()...)
		p.Write("in.jsonl", strings.Join(append(input[:100], `[null, 1, ""]`, `[1, null, ""]`), "\n"))
		p.Run(run()...).WantStatus(3)
		wantLetters(t, p, "k is null", "v is null")
		d.want("SELECT * FROM t ORDER BY k", "0|2997|v2997", "1|2998|v2998", "2|2999|v2999")
	},
	"keeps the last tuple of a key without a version": func(t *testing.T, d database) {
		var input []string
		for i := range 3000 {
			input = append(input, fmt.Sprintf(`[%d, "x", %d, 0]`, i%2, -i))
		}
		sink := d.sink("table: t, key: [a, b], fields: [a, b, n]") + ", parallelism: 2, inputs: [{from: source, fields: [a]}]"
		project(t, pipeline("", fromFile("a, b, n, unwanted"), sink), input...).MustRun(run()...)
		d.want("SELECT * FROM t ORDER BY a", "0|x|-2998", "1|x|-2999")
	},
	"says at the start what is wrong with the table": func(t *testing.T, d database) {
		d.exec("CREATE TABLE other (m integer); CREATE TABLE plain (n integer); CREATE TABLE needy (n integer, m integer NOT NULL)")
		for with, message := range map[string]string{
			"table: absent, create: false": `there is no table "absent"`,
			"table: other":                 `has no column "n", only "m"`,
			"table: plain, key: n":         "CREATE UNIQUE INDEX",
			"table: needy":                 "NOT NULL and has no default",
		} {
			refused(t, pipeline("", fromFile("n"), d.sink(with)), 1, message)
		}
	},
	"writes exactly once through kills": func(t *testing.T, d database) {
		p := project(t, slowPipeline(exactlyOnce, fromFile("n"), d.sink("table: t")+", parallelism: 2"), numbers(0, load)...)
		killRepeatedly(t, p, d.written, nil).Wait().WantStatus(0)
		wantAll(t, exactlyOnce, d.rows("SELECT n FROM t"), load)
	},
}

func TestSQLite(t *testing.T) {
	t.Parallel()
	for name, test := range sqlCases {
		t.Run(name, func(t *testing.T) { test(t, newSQLite(t)) })
	}
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := testkit.StartPostgres(t)
	for name, test := range sqlCases {
		t.Run(name, func(t *testing.T) { test(t, postgresAt(t, server.NewDatabase())) })
	}
	t.Run("converts to the types of a table in a schema", func(t *testing.T) {
		d := postgresAt(t, server.NewDatabase())
		d.exec(`CREATE SCHEMA s; CREATE TABLE s.t (id serial, at timestamptz, tags text[], doc jsonb, code varchar(2))`)
		p := project(t, pipeline(exactlyOnce, fromFile("at, tags, doc, code"), d.sink("table: s.t")),
			`["2026-01-31T12:00:00+01:00", ["a", "b"], {"k": 1}, "ok"]`, `["soon", [], 1, ""]`, `[null, [], 1, "long"]`, `[null, [], 1, "\u0000"]`)
		p.Run(run()...).WantStatus(3)
		wantLetters(t, p, `"soon"`, "too long", "Unicode")
		d.want("SELECT (at AT TIME ZONE 'UTC')::text, tags[2], doc->>'k', code FROM s.t", "2026-01-31 11:00:00|b|1|ok")
	})
	t.Run("converts to plain types, and tells null from empty", func(t *testing.T) {
		d := postgresAt(t, server.NewDatabase())
		d.exec(`CREATE TABLE t (n bigint PRIMARY KEY, day date, ok boolean, note text)`)
		p := project(t, pipeline("", fromFile("n, day, ok, note"), d.sink("table: t, key: n")),
			`[1, null, null, "replaced"]`, `["01", "2026-01-31", true, ""]`, `[2, null, false, null]`, `[3, null, null, {"a":"\\"}]`,
			`[4.5, null, null, ""]`, `[5, null, null, "\u0000"]`)
		p.Run(run()...).WantStatus(3)
		wantLetters(t, p, `"4.5"`, "0x00")
		d.want("SELECT n, day::text, ok, coalesce(note, 'null') FROM t ORDER BY n", "1|2026-01-31|true|", "2||false|null", `3|||{"a":"\\"}`)
	})
	t.Run("refuses a login or a right that is wrong", func(t *testing.T) {
		server.Query("CREATE USER reader PASSWORD 'hunter5'; CREATE TABLE closed (n integer)")
		for login, message := range map[string]string{
			"rainband:hunter0": "password authentication failed", "reader:hunter5": "permission denied",
		} {
			sink := fmt.Sprintf("use: sql, with: {table: closed, url: 'postgres://%s@127.0.0.1:%d/postgres'}", login, server.Port)
			refused(t, pipeline("", fromFile("n"), sink), 1, message)
		}
	})
	for _, guarantee := range []string{atLeastOnce, exactlyOnce} {
		t.Run("waits out an outage "+guarantee, func(t *testing.T) {
			d := postgresAt(t, server.NewDatabase())
			p := project(t, slowPipeline(guarantee, fromFile("n"), d.sink("table: t")), numbers(0, load)...)
			running := intoOutage(p, run(), server, d.written)
			server.Start()
			running.Wait().WantStatus(0)
			wantAll(t, guarantee, d.rows("SELECT n FROM t"), load)
		})
	}
	t.Run("publishes a checkpoint once, however often it is offered", func(t *testing.T) {
		d := postgresAt(t, server.NewDatabase())
		p := project(t, slowPipeline(exactlyOnce, fromFile("n"), d.sink("table: t")), numbers(0, load)...)
		offerTwice(p, server, d.written)
		wantAll(t, exactlyOnce, d.rows("SELECT n FROM t"), load)
	})
}

func TestSQLOptionsAreChecked(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ guarantee, sink, message string }{
		{"", "with: {table: t}", "either path"},
		{"", "with: {table: t, path: a.db, key: m}", `key names the field "m"`},
		{"", "with: {table: t, path: a.db, version: n}", "needs key"},
		{"", "with: {table: t, url: 'postgres://u:1/hunter@127.0.0.1/d'}", "percent-encode"},
		{atLeastOnce, "with: {table: t, path: a.db, key: n}", "a replay comes late"},
		{"", "with: {table: t, path: a.db, key: n}, parallelism: 2", "fields: [n]"},
	} {
		refused(t, pipeline(test.guarantee, fromFile("n"), "use: sql, "+test.sink), 2, test.message)
	}
	const upsert = "use: sql, with: {table: t, path: a.db, key: n}"
	refused(t, slowPipeline("", fromFile("n"), upsert), 2, "a tuple that relay has to retry comes late")
	refused(t, pipeline("", fromFile("n")+", parallelism: 2", upsert), 2, "no order among them")
}
