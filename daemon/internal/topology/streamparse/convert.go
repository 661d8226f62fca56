// Package streamparse turns a streamparse project into a topology file. The project's own Python and
// streamparse evaluate its topology class, and its components go on running through streamparse's runner.
package streamparse

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"rainband/daemon/internal/topology/flux"
	"rainband/daemon/internal/topology/source"
	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/process"
)

//go:embed export.py
var exportScript string

// codeFolder is where streamparse's children start, so the topology file goes there too.
const codeFolder = "src"

// Options says what to convert.
type Options struct {
	// Project is the folder that holds config.json.
	Project string
	// Topology and Environment are needed only if the project has several.
	Topology, Environment string
	// Env is an environment whose python3 can import the project's code.
	Env []string
}

// Result is what to add to the project.
type Result struct {
	// Files are keyed by their paths in the project.
	Files map[string][]byte
	Notes []string
}

// layout is the part of config.json that says where things are.
type layout struct {
	Topologies   string `json:"topology_specs"`
	Requirements string `json:"virtualenv_specs"`
}

// Convert reads a project, and changes nothing in it.
func Convert(ctx context.Context, options Options) (Result, error) {
	folders, err := readLayout(options.Project)
	if err != nil {
		return Result{}, err
	}
	name, err := chooseTopology(filepath.Join(options.Project, folders.Topologies), options.Topology)
	if err != nil {
		return Result{}, err
	}
	file := filepath.Join(folders.Topologies, name+".py")
	exported, err := export(ctx, options, file)
	if err != nil {
		return Result{}, err
	}
	report := &yamlfile.Report{}
	tree := flux.Translate(report, flux.File{Name: file, Data: exported}, flux.Options{})
	if report.Failed() {
		return Result{}, report.Err()
	}
	tree.Pairs = slices.DeleteFunc(tree.Pairs, func(pair yamlfile.Pair) bool { return pair.Key == "shims" })
	text, err := yamlfile.Marshal(tree)
	if err != nil {
		return Result{}, err
	}
	result := Result{Files: map[string][]byte{filepath.Join(codeFolder, "topology.yaml"): text}, Notes: report.Notes}
	err = result.addRequirements(options.Project, filepath.Join(folders.Requirements, name+".txt"))
	return result, err
}

func readLayout(project string) (layout, error) {
	path := filepath.Join(project, "config.json")
	data, err := yamlfile.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return layout{}, fmt.Errorf("%s is not a streamparse project: it has no config.json", project)
	} else if err != nil {
		return layout{}, err
	}
	var folders layout
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &folders); err != nil {
		return layout{}, fmt.Errorf("%s: %w", path, err)
	}
	return layout{cmp.Or(folders.Topologies, "topologies"), cmp.Or(folders.Requirements, "virtualenvs")}, nil
}

func chooseTopology(dir, wanted string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var names []string
	for _, entry := range entries {
		if name, isPython := strings.CutSuffix(entry.Name(), ".py"); isPython && name != "__init__" {
			names = append(names, name)
		}
	}
	switch {
	case wanted == "" && len(names) == 1:
		return names[0], nil
	case slices.Contains(names, wanted):
		return wanted, nil
	case len(names) == 0:
		return "", fmt.Errorf("%s holds no topology written in Python", dir)
	case wanted == "":
		return "", fmt.Errorf("%s holds several topologies; choose one with --topology: %s", dir, strings.Join(names, ", "))
	}
	return "", fmt.Errorf("%s holds no topology %q; %s", dir, wanted, yamlfile.Hint(wanted, names))
}

func export(ctx context.Context, options Options, file string) ([]byte, error) {
	data, err := source.Output(ctx, process.Spec{
		Argv: []string{"python3", "-B", "-c", exportScript, file, options.Environment},
		Dir:  options.Project,
		Env:  options.Env,
	}, "the topology in "+file)
	if exit, failed := errors.AsType[*process.ExitError](err); failed {
		return nil, fmt.Errorf("cannot load %s: %s", file, cmp.Or(strings.TrimSpace(exit.Stderr), exit.State.String()))
	}
	return data, err
}

var relativeRequirement = regexp.MustCompile(`(?m)^\s*(-[rce]\s*[^\s:]+\s*$|\.)`)

// addRequirements copies the list of the topology's virtualenv to where it is installed from.
func (r *Result) addRequirements(project, file string) error {
	target := filepath.Join(codeFolder, "requirements.txt")
	if _, err := os.Stat(filepath.Join(project, target)); err == nil {
		r.Notes = append(r.Notes, target+" exists already; it must list streamparse")
		return nil
	}
	listed, err := yamlfile.ReadFile(filepath.Join(project, file))
	if errors.Is(err, fs.ErrNotExist) {
		listed, err = []byte("streamparse\n"), nil
	}
	if relativeRequirement.Match(listed) {
		r.Notes = append(r.Notes, fmt.Sprintf("%s is a copy of %s; the files that it names must be in %s too", target, file, codeFolder))
	}
	r.Files[target] = listed
	return err
}
