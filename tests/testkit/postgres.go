package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// PostgresPassword is in every Postgres URL. No output of Rainband may contain it.
const PostgresPassword = "hunter2-of-the-tests"

// Postgres is a real server on a free loopback port.
type Postgres struct {
	// Process is the present life of the server's first process.
	*Process
	// URL leads a superuser to a database that starts empty.
	URL  string
	Port int

	project   *Project
	bin       string
	settings  []string
	databases int
}

// StartPostgres starts a server that lasts until the test ends. settings are further NAME=VALUE options for it.
func StartPostgres(tb testing.TB, settings ...string) *Postgres {
	tb.Helper()
	p := &Postgres{Port: FreePort(tb), project: UnprivilegedProject(tb), bin: postgresBin(tb)}
	p.URL = p.url("postgres")
	p.settings = append([]string{
		"listen_addresses=127.0.0.1", fmt.Sprint("port=", p.Port), "unix_socket_directories=",
		// A killed server leaves no shared memory behind, and loses nothing without fsync as long as the machine stays up.
		"dynamic_shared_memory_type=mmap", "fsync=off",
	}, settings...)
	p.project.Write("password", PostgresPassword)
	p.project.RunProgram(filepath.Join(p.bin, "initdb"), "--pgdata=data", "--username=rainband", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync").WantStatus(0)
	tb.Cleanup(func() { p.removeSharedMemory() })
	p.Start()
	return p
}

// postgresBin finds the server's programs, which Debian keeps off PATH.
func postgresBin(tb testing.TB) string {
	tb.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 { // The pattern is well formed.
		return filepath.Dir(found[len(found)-1])
	}
	initdb, err := filepath.EvalSymlinks(Program(tb, "initdb"))
	Must(tb, err)
	return filepath.Dir(initdb)
}

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://rainband:%s@127.0.0.1:%d/%s?sslmode=disable", PostgresPassword, p.Port, database)
}

// Start starts a killed server again, with its data, and waits until it serves.
func (p *Postgres) Start() {
	p.project.tb.Helper()
	args := []string{"-D", "data"}
	for _, setting := range p.settings {
		args = append(args, "-c", setting)
	}
	p.Process = p.project.StartProgram(filepath.Join(p.bin, "postgres"), args...)
	p.WaitForOutput("ready to accept connections")
}

// Kill ends every process of the server with SIGKILL.
func (p *Postgres) Kill() {
	p.project.tb.Helper()
	Must(p.project.tb, p.tree.Kill())
	<-p.exited
	p.removeSharedMemory()
}

// removeSharedMemory removes the small System V segment that a killed server leaves, and the file that names it.
func (p *Postgres) removeSharedMemory() {
	const lockFile, segmentLine = "data/postmaster.pid", 6
	if lines := strings.Split(p.project.Read(lockFile), "\n"); len(lines) > segmentLine {
		if keyAndID := strings.Fields(lines[segmentLine]); len(keyAndID) == 2 {
			_ = exec.Command("ipcrm", "-m", keyAndID[1]).Run() //nolint:noctx // The test's context has ended; a leftover does no harm.
		}
	}
	Must(p.project.tb, os.RemoveAll(p.project.Path(lockFile)))
}

// Freeze stops every process of the server, which then accepts connections but never answers, until thaw is called.
func (p *Postgres) Freeze() (thaw func()) {
	signalAll := func(signal syscall.Signal) {
		p.Signal(signal)
		for _, member := range p.Descendants() {
			_ = syscall.Kill(member.PID, signal) // It may have just ended.
		}
	}
	signalAll(syscall.SIGSTOP)
	return func() { signalAll(syscall.SIGCONT) }
}

// NewDatabase makes another empty database, and returns its URL.
func (p *Postgres) NewDatabase() string {
	p.project.tb.Helper()
	p.databases++
	name := fmt.Sprint("test", p.databases)
	p.Query("CREATE DATABASE " + name)
	return p.url(name)
}

// Dump returns the SQL that makes the database at URL again, with no comments or settings.
func (p *Postgres) Dump() string {
	p.project.tb.Helper()
	dump := p.project.RunProgram(filepath.Join(p.bin, "pg_dump"), "--inserts", "--no-owner", p.URL).WantStatus(0).Stdout
	return regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*|SELECT pg_catalog.*|)\n`).ReplaceAllString(dump, "")
}

// Query runs SQL in the database at URL, and returns its rows as lines with | between the columns.
func (p *Postgres) Query(statement string) string {
	p.project.tb.Helper()
	result := p.project.RunProgram(filepath.Join(p.bin, "psql"), "--no-psqlrc", "--quiet", "--no-align", "--tuples-only",
		"--command", statement, p.URL)
	return strings.TrimSuffix(result.WantStatus(0).Stdout, "\n")
}
