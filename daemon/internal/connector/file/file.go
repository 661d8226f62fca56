// Package file is the built-in `file`: a spout that reads lines, and a bolt that appends JSON objects.
package file

import (
	"errors"
	"path/filepath"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
)

const stdinPath = "-"

// Builtins declares the spout and the bolt.
func Builtins() []component.Builtin {
	shared := component.Option{
		Name: "shared", Type: component.Boolean, Default: false,
		Help: "On a cluster, the path names the same file on every machine.",
	}
	return []component.Builtin{{
		Name: "file",
		Help: "Emits each line of a UTF-8 file, and ends with it.",
		Options: []component.Option{
			{Name: "path", Type: component.InputPath, Required: true, Help: "The file or named pipe to read, or `-` for stdin."},
			shared,
		},
		Outputs: func(component.Options) map[string][]string {
			return map[string][]string{component.DefaultStream: {"line"}}
		},
		Check: checkPath,
		Resumable: func(with component.Options) error {
			if with.Text("path") == stdinPath {
				return errors.New("stdin cannot be read again")
			}
			return nil
		},
		NewSpout: func(with component.Options) component.Spout { return &spout{path: with.Text("path")} },
	}, {
		Name: "file",
		Help: "Appends one JSON object for each tuple, and acks it once it is on disk.",
		Options: []component.Option{
			{Name: "path", Type: component.OutputPath, Required: true, Help: "The file to append to. It and its folders are created."},
			shared,
		},
		Outputs: connector.NoOutputs,
		Check: func(with component.Options) error {
			if with.Text("path") == stdinPath {
				return errors.New("to write to standard output, say `use: stdout`")
			}
			return checkPath(with)
		},
		NewBolt: func(with component.Options) component.Bolt { return &bolt{path: with.Text("path")} },
	}}
}

func checkPath(with component.Options) error {
	if with.Text("path") == "" {
		return errors.New("path is empty")
	}
	return nil
}

func resolve(task *component.Task, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(task.Dir, path)
}
