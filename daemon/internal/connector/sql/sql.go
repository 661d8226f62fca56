// Package sql is the built-in `sql`: a bolt that inserts or upserts rows in SQLite or PostgreSQL.
package sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
)

// Builtins declares the bolt.
func Builtins() []component.Builtin {
	return []component.Builtin{{
		Name: "sql",
		Help: "Writes a row for each tuple to SQLite or PostgreSQL, with a column for each field.",
		Options: []component.Option{
			{Name: "path", Type: component.OutputPath, Help: "The SQLite file. It and its folders are created."},
			{Name: "url", Type: component.Text, Secret: true, Help: "The PostgreSQL database, as `postgres://user@host:port/database`."},
			remote.PasswordOption,
			{Name: "table", Type: component.Text, Required: true, Help: "The table. In PostgreSQL it may be `schema.table`."},
			{Name: "fields", Type: component.List, Help: "The fields to write, if not all."},
			{Name: "key", Type: component.List, Help: "The fields that identify a row. A tuple then replaces the row with its key."},
			{Name: "version", Type: component.Text, Help: "A field that grows, such as a time. A row is never replaced by a lower version."},
			{Name: "unordered", Type: component.Boolean, Default: false, Help: "Any tuple with a row's key is as good as any other."},
			{Name: "create", Type: component.Boolean, Default: true, Help: "Create the table if it does not exist."},
		},
		Outputs: connector.NoOutputs,
		Check:   check, Ordered: ordered, CheckInputs: checkInputs,
		NewBolt: func(with component.Options) component.Bolt { return remote.NewSink(&writer{with: with}) },
	}}
}

func check(with component.Options) error {
	path, url := with.Text("path"), with.Text("url")
	switch {
	case (path == "") == (url == ""):
		return errors.New("give either path, for a SQLite file, or url, for PostgreSQL")
	case strings.Contains(path, "://"):
		return errors.New("path names a SQLite file; give a PostgreSQL address as url")
	case strings.HasPrefix(url, "sqlite"):
		return errors.New("url is for PostgreSQL; give a SQLite file as path")
	case with.Text("table") == "":
		return errors.New("table is empty")
	case with.Text("version") != "" && len(with.List("key")) == 0:
		return errors.New("version decides which tuple of a key is kept, so it needs key")
	}
	if fields := with.List("fields"); len(fields) > 0 {
		for _, name := range required(with) {
			if !slices.Contains(fields, name) {
				return fmt.Errorf("fields must include %s, since key or version names it", name)
			}
		}
	}
	if url == "" || connector.FromEnvironment(url) {
		return nil
	}
	return remote.CheckURL(url, postgresSchemes...)
}

// required lists the fields that may not be null.
func required(with component.Options) []string {
	if version := with.Text("version"); version != "" {
		return append(with.List("key"), version)
	}
	return with.List("key")
}

// ordered is [component.Builtin.Ordered]: with a key and no version, only arrival says which tuple is the newer.
func ordered(with component.Options) (wayOut string) {
	if len(with.List("key")) == 0 || with.Text("version") != "" || with.Bool("unordered") {
		return ""
	}
	return "under with, name a field that grows as `version`, or set `unordered: true` if any tuple of a key will do"
}

func checkInputs(with component.Options, task *component.Task) error {
	key := with.List("key")
	if err := errors.Join(
		remote.RequireFields(task, "key", key...),
		remote.RequireFields(task, "version", with.Text("version")),
		remote.RequireFields(task, "fields", with.List("fields")...),
	); err != nil || ordered(with) == "" {
		return err
	}
	for _, edge := range task.Inputs {
		first := task.Inputs[0]
		byKey := edge.Grouping == component.Fields && !slices.ContainsFunc(edge.Fields, func(f string) bool { return !slices.Contains(key, f) })
		together := (byKey || edge.Grouping == component.Global) && edge.Grouping == first.Grouping && slices.Equal(edge.Fields, first.Fields)
		if task.Count > 1 && !together {
			return fmt.Errorf("its tasks could overwrite a newer row with an older one; give every input fields: [%s]; or, %s",
				strings.Join(key, ", "), ordered(with))
		}
	}
	return nil
}
