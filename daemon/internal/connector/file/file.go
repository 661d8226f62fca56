// Package file is the built-in `file`: a spout that reads files and streams, and a bolt that appends JSON objects.
package file

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"rainband/daemon/internal/connector"
	"rainband/multilang/component"
)

const (
	stdinPath  = "-"
	csvFormat  = "csv"
	startAtEnd = "end"
)

var sharedOption = component.Option{
	Name: "shared", Type: component.Boolean, Default: false,
	Help: "On a cluster, the path names the same file on every machine.",
}

// Builtins declares the spout and the bolt.
func Builtins() []component.Builtin {
	return []component.Builtin{{
		Name:      "file",
		Help:      "Emits each record of some files, and ends with them unless it follows them.",
		Options:   spoutOptions(),
		Fields:    connector.Fields,
		Check:     checkSpout,
		Resumable: connector.AlwaysResumable,
		OneTask: func(with component.Options) string {
			if with.Bool("follow") {
				return "tasks would see a rotation at different moments"
			}
			return ""
		},
		StartsAtEnd: func(with component.Options) bool { return with.Text("start") == startAtEnd },
		NewSpout:    func(with component.Options) component.Spout { return &spout{with: with} },
	}, {
		Name: "file",
		Help: "Appends one JSON object for each tuple, and acks it once it is on disk.",
		Options: []component.Option{
			{Name: "path", Type: component.OutputPath, Required: true, Help: "The file to append to. It and its folders are created."},
			sharedOption,
		},
		Outputs: connector.NoOutputs,
		Check:   checkBolt,
		NewBolt: func(with component.Options) component.Bolt { return &bolt{path: with.Text("path")} },
	}}
}

func spoutOptions() []component.Option {
	return slices.Concat([]component.Option{
		{Name: "path", Type: component.InputPath, Required: true, Help: "A file, a glob, a named pipe, or `-` for stdin."},
		{Name: "follow", Type: component.Boolean, Default: false, Help: "Keep reading as files grow, appear and are rotated."},
		{
			Name: "start", Type: component.Text, Default: "beginning", OneOf: []string{"beginning", startAtEnd},
			Help: "With `follow` and no saved position, `end` skips what the files already hold.",
		},
	}, connector.FormatOptions(csvFormat), []component.Option{
		{Name: "delimiter", Type: component.Text, Default: ",", Help: "The character between the columns of `csv`; `tab` is a tab."},
		{Name: "header_line", Type: component.Integer, Default: 1, Help: "The line of `csv` that names the columns. Earlier lines are skipped."},
		{Name: "encoding", Type: component.Text, Default: "utf-8", Help: "A name that browsers know, such as `gbk`, `utf-16` or `windows-1252`."},
		sharedOption,
	})
}

func checkSpout(with component.Options) error {
	path := with.Text("path")
	switch {
	case with.Text("start") == startAtEnd && !with.Bool("follow"):
		return errors.New("start: end would read nothing; add follow: true")
	case strings.Contains(path, "**"):
		return errors.New("a glob cannot have **; write a * for each level of folders")
	case with.Int("header_line") < 1:
		return errors.New("header_line counts from 1")
	case with.Text("format") != csvFormat && (with.Text("delimiter") != "," || with.Int("header_line") != 1):
		return errors.New("delimiter and header_line are for format: csv")
	}
	_, delimiterErr := delimiterOf(with)
	_, encodingErr := encodingOf(with)
	return cmp.Or(checkPath(with), delimiterErr, encodingErr)
}

func checkBolt(with component.Options) error {
	switch ending := strings.ToLower(filepath.Ext(with.Text("path"))); {
	case with.Text("path") == stdinPath:
		return errors.New("to write to standard output, say `use: stdout`")
	case slices.Contains([]string{".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".db", ".sqlite"}, ending):
		return fmt.Errorf("it writes JSON Lines, which is not what a %s file holds; end the name with .jsonl, or write a table with `use: sql`", ending)
	}
	return checkPath(with)
}

func checkPath(with component.Options) error {
	if with.Text("path") == "" {
		return errors.New("path is empty")
	}
	return nil
}

// portable undoes [connector.Path] for a path inside the topology's folder.
func portable(task *component.Task, path string) string {
	if relative, err := filepath.Rel(task.Dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
