package deps

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rainband/daemon/internal/sdkpath"
)

const (
	requirementsFile = "requirements.txt"
	wheelFolder      = ".rainband-wheels"
	// pythonPath prints the interpreter itself. A version manager may choose another outside the project.
	pythonPath = "import sys; print(sys.executable, end='')"
)

var pip = ecosystem{
	name: "pip", manifest: requirementsFile,
	runtime: []string{"python3", "-S", "-c", "import sys; print(sys.base_prefix, sys.version)"},
	inputs:  func(dir string) ([]string, error) { return pipInputs(dir, requirementsFile, nil) },
	install: pipInstall,
	fetch: func(at *site) error {
		return runPip(at, "wheel", "--wheel-dir", wheelFolder, "-r", requirementsFile)
	},
	activate: func(at *site, env []string) []string {
		env = sdkpath.Set(env, "VIRTUAL_ENV", filepath.Join(at.dir, "venv"))
		return sdkpath.Prepend(env, "PATH", filepath.Join(at.dir, "venv", "bin"))
	},
}

var (
	pipComment = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	pipInclude = regexp.MustCompile(`^(?:-[rc]\s*|--(?:requirement|constraint)[=\s]\s*)(.+)$`)
	pipLinks   = regexp.MustCompile(`^(?:-f\s*|--find-links[=\s]\s*)(?:file:)?(.+)$`)
	// pipLocal captures what may be a path, without the extras, markers and options after it.
	pipLocal = regexp.MustCompile(`^(?:-e\s*|--editable[=\s]\s*|[\w.\[\],-]+\s*@\s*)?(?:file:)?(.+?)\s*(?:[\[;#]|\s--|\\$|$)`)
)

// pipInputs adds a requirements file to known, with the files that it includes and its local packages.
func pipInputs(dir, name string, known []string) ([]string, error) {
	if slices.Contains(known, name) {
		return known, nil
	}
	text, err := readText(locate(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return known, nil
	}
	if text = pipComment.ReplaceAllString(text, ""); err != nil || strings.TrimSpace(text) == "" && known == nil {
		return nil, err
	}
	known = append(known, name)
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if match := pipInclude.FindStringSubmatch(line); match != nil {
			if known, err = pipInputs(dir, locate(filepath.Dir(name), match[1]), known); err != nil {
				return nil, err
			}
		} else if match := pipLinks.FindStringSubmatch(line); match != nil {
			known = append(known, match[1], locate(filepath.Dir(name), match[1]))
		} else if match := pipLocal.FindStringSubmatch(line); match != nil && strings.ContainsAny(match[1], "./") && exists(locate(dir, match[1])) {
			known = append(known, match[1])
		}
	}
	return known, nil
}

func pipInstall(at *site, offline bool) error {
	if !offline {
		return runPip(at, "install", "-r", requirementsFile)
	}
	wheels, err := fs.Glob(os.DirFS(at.work()), wheelFolder+"/*.whl")
	if err != nil {
		return err
	}
	return runPip(at, append([]string{"install", "--no-index", "--no-deps"}, wheels...)...)
}

// runPip makes the site's virtual environment, and runs pip for it.
func runPip(at *site, args ...string) error {
	at = at.with("PYTHONPATH=", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_INPUT=1", "PIP_USER=0", "PIP_REQUIRE_VIRTUALENV=0")
	python, err := at.runIn(at.project, "python3", "-c", pythonPath)
	if err != nil {
		return err
	}
	venv := filepath.Join(at.dir, "venv")
	venvPython := filepath.Join(venv, "bin", "python")
	// Lending the machine's pip saves seconds, and works where Debian has left out ensurepip.
	create, command := []string{python, "-m", "venv", "--without-pip", venv}, []string{python, "-m", "pip", "--python", venvPython}
	if help, _ := at.runIn(at.dir, python, "-m", "pip", "--help"); !strings.Contains(help, "--python ") {
		create, command = []string{python, "-m", "venv", venv}, []string{venvPython, "-m", "pip"}
	}
	if err := at.run(create...); err != nil {
		return err
	}
	return at.run(append(command, args...)...)
}
