package testkit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Project is a temporary folder in which commands run.
type Project struct {
	tb testing.TB
	// Dir is the folder, and Home the private home folder of its commands.
	Dir, Home string
	// Env is the environment of its commands. Append to it; the last value of a name wins.
	Env []string
	// Stdin, if set, is the standard input of its commands.
	Stdin io.Reader
	// account, if set, is the user that its commands run as.
	account *syscall.Credential
}

// NewProject makes a project from a map of relative paths to contents. A file that starts with #! is executable.
func NewProject(tb testing.TB, files map[string]string) *Project {
	tb.Helper()
	root, err := filepath.EvalSymlinks(tb.TempDir())
	Must(tb, err)
	p := &Project{tb: tb, Dir: filepath.Join(root, "project"), Home: filepath.Join(root, "home")}
	Must(tb, os.Mkdir(p.Dir, 0o750))
	Must(tb, os.Mkdir(p.Home, 0o750))
	shared, err := sharedEnv()
	Must(tb, err)
	p.Env = append(slices.Clone(shared), "HOME="+p.Home)
	for name, content := range files {
		p.Write(name, content)
	}
	return p
}

// CopyProject makes a project from a folder, such as Path("examples", "wordcount") or one under testdata.
func CopyProject(tb testing.TB, dir string) *Project {
	tb.Helper()
	p := NewProject(tb, nil)
	Must(tb, withoutForks(func() error { return os.CopyFS(p.Dir, os.DirFS(dir)) }))
	return p
}

// sharedEnv is this process's environment without what would lead a command to the user's own files or hide a missing
// flush, and with Go's caches where they were, since they would otherwise follow HOME.
var sharedEnv = sync.OnceValues(func() ([]string, error) {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc([]string{"XDG_", "RAINBAND_", "STORM_", "PYTHONUNBUFFERED="},
			func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	out, err := exec.CommandContext(context.Background(), "go", "env", "-json", "GOCACHE", "GOPATH", "GOMODCACHE", "GOENV").Output()
	if err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	var settings map[string]string
	if err := json.Unmarshal(out, &settings); err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	for name, value := range settings {
		env = append(env, name+"="+value)
	}
	// Without this, go starts a process that outlives it and writes in the home folder, perhaps as that is being removed.
	return append(env, "GO_TELEMETRY_CHILD=2"), nil
})

// Path returns the absolute path of a file in the project.
func (p *Project) Path(elem ...string) string {
	return filepath.Join(p.Dir, filepath.Join(elem...))
}

// Write creates or replaces a file, and the folders above it.
func (p *Project) Write(name, content string) {
	p.tb.Helper()
	mode := os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	Must(p.tb, os.MkdirAll(filepath.Dir(p.Path(name)), 0o750))
	write := func() error { return os.WriteFile(p.Path(name), []byte(content), mode) }
	if mode&0o100 != 0 {
		Must(p.tb, withoutForks(write))
	} else {
		Must(p.tb, write())
	}
}

// Append adds to a file, which whoever follows it never sees shorter.
func (p *Project) Append(name, content string) {
	p.tb.Helper()
	file, err := os.OpenFile(p.Path(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	Must(p.tb, err)
	_, err = file.WriteString(content)
	Must(p.tb, errors.Join(err, file.Close()))
}

// withoutForks keeps parallel tests from starting commands during work. Until its exec, a child has a copy of every
// descriptor, which keeps a closed port taken, and a script that was just written "busy".
func withoutForks(work func() error) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return work()
}

// Read returns the content of a file, or "" if it does not exist yet.
func (p *Project) Read(name string) string {
	p.tb.Helper()
	content, err := os.ReadFile(p.Path(name))
	if !os.IsNotExist(err) {
		Must(p.tb, err)
	}
	return string(content)
}

// Setenv sets a variable for later commands.
func (p *Project) Setenv(name, value string) {
	p.Env = append(slices.Clip(p.Env), name+"="+value)
}

// PrependPath puts a folder first on the PATH of later commands.
func (p *Project) PrependPath(dir string) {
	for _, entry := range slices.Backward(p.Env) {
		if old, ok := strings.CutPrefix(entry, "PATH="); ok {
			dir += string(os.PathListSeparator) + old
			break
		}
	}
	p.Setenv("PATH", dir)
}

// Run runs rainband to its end, whatever its exit status.
func (p *Project) Run(args ...string) Result {
	p.tb.Helper()
	return p.Start(args...).Wait()
}

// MustRun runs rainband, and fails the test unless it exits with status 0.
func (p *Project) MustRun(args ...string) Result {
	p.tb.Helper()
	return p.Run(args...).WantStatus(0)
}

// Start starts rainband in the background.
func (p *Project) Start(args ...string) *Process {
	p.tb.Helper()
	return p.StartProgram(Binary(p.tb), args...)
}

// RunProgram runs any program to its end, whatever its exit status.
func (p *Project) RunProgram(program string, args ...string) Result {
	p.tb.Helper()
	return p.StartProgram(program, args...).Wait()
}

// Must ends the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
