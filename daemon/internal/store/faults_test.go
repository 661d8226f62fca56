package store_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rainband/daemon/internal/store"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/tests/testkit"
)

func (f fixture) wantPassing(err error, text string) {
	f.Helper()
	if err == nil || isFatal(err) || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), testkit.PostgresPassword) {
		f.Fatalf("got %v, want a passing error with %q and no password", err, text)
	}
}

func (f fixture) commitInTheEnd(s checkpoint.Store, commit *checkpoint.Commit) {
	f.Helper()
	testkit.WaitFor(f, "the commit", func() bool { return s.Commit(f.Context(), commit) == nil })
	f.want(f.load(s, "b"), commit.Entries["b"])
}

func TestAServerThatIsDownOrFrozenFailsCallsForAWhile(t *testing.T) {
	t.Parallel()
	server := testkit.StartPostgres(t)
	f := open(t, server.URL)
	s := f.begun(0)

	server.Kill()
	f.wantPassing(s.Commit(t.Context(), setting(1, "a")), "the PostgreSQL store at 127.0.0.1")
	server.Start()
	f.commitInTheEnd(s, setting(1, "a"))

	thaw := server.Freeze()
	f.SetPatience(2 * time.Second)
	for range 2 { // on the old connection, and on a new one
		f.wantPassing(s.Commit(t.Context(), setting(2, "a")), "has not answered for 2s")
	}
	thaw()
	f.SetPatience(testkit.Patience)
	f.commitInTheEnd(s, setting(2, "a"))
}

func TestAKeeperThatFrozeInMidCommitIsEvicted(t *testing.T) {
	t.Parallel()
	f := open(t, testkit.StartPostgres(t).URL)
	f.begun(2)
	frozen, err := f.Pool().BeginTx(t.Context(), nil)
	f.must(err)
	_, err = frozen.ExecContext(t.Context(), `UPDATE rainband_topologies SET sequence = 9`)
	f.must(err)

	_, err = f.Topology("t", 1).Begin(t.Context())
	f.wantFenced(err)
	_, err = frozen.ExecContext(t.Context(), `SELECT 1`)
	f.must(err)

	f.want(f.begin(f.Topology("t", 3)).Sequence, uint64(0))
	if frozen.Commit() == nil {
		t.Error("the frozen keeper's commit went through")
	}
}

func TestAFileThatIsFullOrLockedFailsCallsForAWhile(t *testing.T) {
	t.Parallel()
	other := open(t, filepath.Join(t.TempDir(), store.FileName))
	f := open(t, other.location, store.Patience(2*time.Second))
	f.SetPatience(testkit.Patience) // Only the wait for a lock stays short.
	s := f.begun(0)
	f.Pool().SetMaxOpenConns(1) // The limit belongs to a connection.
	limit := func(pages string) {
		_, err := f.Pool().ExecContext(t.Context(), `PRAGMA max_page_count = `+pages)
		f.must(err)
	}
	limit("30")
	f.wantPassing(s.Commit(t.Context(), setting(1, numbered(5000)...)), "disk is full")
	f.want(len(f.load(s, "b")), 0)
	limit("100000")
	f.commitInTheEnd(s, setting(1, numbered(5000)...))

	holder, err := other.Pool().BeginTx(t.Context(), nil)
	f.must(err)
	f.wantPassing(s.Commit(t.Context(), setting(2, numbered(5000)...)), f.location)
	f.must(holder.Rollback())
	f.commitInTheEnd(s, setting(2, numbered(5000)...))
}

func TestBadLocationsAreRefusedWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	for _, location := range []string{
		"mysql://me:secret@127.0.0.1/db", "postgres://me:sec/secret@127.0.0.1/db", "postgres://me:1/secret@127.0.0.1/db",
		"postgres://me:a@secret/@127.0.0.1/db", "postgres://me:secret%zz@127.0.0.1/db", "postgres://me:secret@127.0.0.1/db?sslmode=maybe",
	} {
		if _, err := store.Open(t.Context(), location); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", location, err)
		}
	}
}

func TestAFileIsPrivateAndAForeignOneIsLeftAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	f := open(t, filepath.Join(dir, store.FileName))
	f.begun(0)
	for _, path := range store.Files(dir) {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	foreign, text := filepath.Join(dir, "notes"), strings.Repeat("not a database\n", 100)
	f.must(os.WriteFile(foreign, []byte(text), 0o600))
	if _, err := store.Open(t.Context(), foreign); !isFatal(err) {
		t.Errorf("got %v", err)
	}
	kept, err := os.ReadFile(foreign)
	f.must(err)
	f.want(string(kept), text)
}

func BenchmarkStore(b *testing.B) {
	server := testkit.StartPostgres(b)
	for _, size := range []struct {
		name          string
		keys, changed int
	}{{"30k-of-30k", 30_000, 30_000}, {"1k-of-1M", 1_000_000, 1000}, {"30k-of-1M", 1_000_000, 30_000}} {
		b.Run("sqlite/"+size.name, func(b *testing.B) { measure(b, filepath.Join(b.TempDir(), store.FileName), size.keys, size.changed) })
		b.Run("postgres/"+size.name, func(b *testing.B) { measure(b, server.NewDatabase(), size.keys, size.changed) })
	}
}

// measure times commits of random keys, and reports how long it takes to load all.
func measure(b *testing.B, location string, count, changed int) {
	b.Helper()
	f, keys, sequence := open(b, location), numbered(count), uint64(1)
	s := f.begun(0)
	f.must(s.Commit(b.Context(), setting(sequence, keys...)))
	for b.Loop() {
		for i := range changed {
			other := i + rand.IntN(count-i)
			keys[i], keys[other] = keys[other], keys[i]
		}
		sequence++
		f.must(s.Commit(b.Context(), setting(sequence, keys[:changed]...)))
	}
	began := time.Now()
	f.must(s.Load(b.Context(), "b", func(checkpoint.Entry) {}))
	b.ReportMetric(time.Since(began).Seconds(), "s/load")
}
