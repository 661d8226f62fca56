package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// legalFile matches the path of a licence or a notice. OFL is that of fonts.
var legalFile = regexp.MustCompile(`(?i)(^|/)(licen[cs]e|copying|copyright|notice|patents|ofl|authors)(s/.*|[-_.][^/]*)?$`)

// addLicenses adds the legal files of Go and of each module that is linked under env, and a list of them.
func (f files) addLicenses(below string, env []string) error {
	const template = `{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}`
	listed, err := run(".", env, "go", "list", "-buildvcs=false", "-deps", "-f", template, mainPackage)
	if err != nil {
		return err
	}
	index, err := f.addGoLicense(below)
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(listed))) {
		module := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		index += module[0] + " " + module[1] + "\n"
		err = errors.Join(err, f.addModuleLicenses(path.Join(below, module[0]), os.DirFS(module[2])))
	}
	f[path.Join(below, "modules.txt")] = []byte(index)
	return err
}

// addGoLicense returns Go's line of the list.
func (f files) addGoLicense(below string) (string, error) {
	settings, err := run(".", nil, "go", "env", "GOVERSION", "GOROOT")
	if err != nil {
		return "", err
	}
	version, root, _ := strings.Cut(strings.TrimSpace(settings), "\n")
	if _, err := os.Stat(filepath.Join(root, "LICENSE")); err != nil {
		root = filepath.Dir(root) // where Homebrew keeps it
	}
	return "go " + version + "\n", f.add(path.Join(below, "go"), os.DirFS(root), "LICENSE")
}

// addModuleLicenses fails for a module without one, which nobody may pass on.
func (f files) addModuleLicenses(below string, module fs.FS) error {
	var names []string
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "testdata":
			return fs.SkipDir
		case !entry.IsDir() && legalFile.MatchString(name) && path.Ext(name) != ".go":
			names = append(names, name)
		}
		return nil
	})
	licensed := slices.ContainsFunc(names, func(name string) bool {
		return strings.HasPrefix(strings.ToUpper(name), "LICEN") || strings.HasPrefix(name, "COPYING")
	})
	if err == nil && !licensed {
		return fmt.Errorf("%s: the module has no licence file", below)
	}
	return errors.Join(err, f.add(below, module, names...))
}
