package process

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// LookPath finds a program as a child would: on the PATH of env, or from dir if it has a slash.
func LookPath(name, dir string, env []string) (string, error) {
	locate := func(path string) (string, error) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return "", err
		}
		return exec.LookPath(path)
	}
	if strings.Contains(name, "/") {
		path, err := locate(name)
		switch {
		case errors.Is(err, os.ErrNotExist):
			return "", fmt.Errorf("%s does not exist", name)
		case errors.Is(err, os.ErrPermission):
			return "", fmt.Errorf("%s is not executable: run `chmod +x %s`, or name its interpreter", name, name)
		}
		return path, err
	}
	search := os.Getenv("PATH")
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			search = value
		}
	}
	for _, folder := range filepath.SplitList(search) {
		if path, err := locate(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s was not found on PATH", name)
}

// explainStart names the usual causes behind the kernel's terse refusals to run a script.
func explainStart(err error, path string) error {
	if errors.Is(err, syscall.ENOEXEC) {
		return fmt.Errorf("%w: a script must begin with a #! line, with no byte order mark before it", err)
	}
	if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	file, openErr := os.Open(path)
	if openErr != nil {
		return err
	}
	defer closeAll(file)
	line, _ := bufio.NewReader(file).ReadSlice('\n')
	interpreter, isScript := strings.CutPrefix(strings.TrimSuffix(string(line), "\n"), "#!")
	switch {
	case !isScript:
		return err
	case strings.HasSuffix(interpreter, "\r"):
		return fmt.Errorf("%s has CRLF line ends, so its #! line names no interpreter: save it with LF", filepath.Base(path))
	}
	return fmt.Errorf("its interpreter, %s, does not exist", strings.TrimSpace(interpreter))
}
