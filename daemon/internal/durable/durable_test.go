package durable

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyACommitChangesAFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	path := filepath.Join(dir, "state")
	must(t, WriteFile(path, []byte("first")))
	must(t, WriteFile(path, []byte("second")))

	crashed, err := Create(dir)
	must(t, err)
	must(t, crashed.Close())
	rival, err := Create(dir)
	must(t, err)
	if err := rival.CommitNew(path); !errors.Is(err, fs.ErrExist) {
		t.Errorf("CommitNew over a file gave %v", err)
	}
	rival.Discard()
	must(t, RemovePartial(dir))

	entries, err := os.ReadDir(dir)
	must(t, err)
	text, err := os.ReadFile(path)
	must(t, err)
	if len(entries) != 1 || string(text) != "second" {
		t.Errorf("the folder holds %v, and the file %q", entries, text)
	}
}

func TestALockHasOneHolder(t *testing.T) {
	dir := t.TempDir()
	lock, err := LockDir(dir)
	must(t, err)
	if _, err := LockDir(dir); !errors.Is(err, LockedError{Dir: dir, PID: os.Getpid()}) {
		t.Errorf("a second lock gave %v", err)
	}
	if pid, held := Holder(dir); !held || pid != os.Getpid() {
		t.Errorf("Holder gave %d, %v", pid, held)
	}
	lock.Release()
	if _, held := Holder(dir); held {
		t.Error("a released folder is held")
	}
	lock, err = LockDir(dir)
	must(t, err)
	lock.Release()
}

func TestALockThatOutlivesItsHolderIsWaitedFor(t *testing.T) {
	ended := exec.Command("true")
	must(t, ended.Run())
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		orphan, err := LockDir(dir)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, lockName), fmt.Append(nil, ended.Process.Pid), 0o600))
		if _, err := LockDir(dir); !errors.Is(err, LockedError{Dir: dir, PID: ended.Process.Pid}) {
			t.Fatalf("a lock that stays held: got %v", err)
		}
		time.AfterFunc(orphanPatience/2, orphan.Release)
		lock, err := LockDir(dir)
		must(t, err)
		lock.Release()
	})
}
