package cli

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/scaffold"
	"rainband/daemon/internal/terminal"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/yamlfile"
)

// completionTimeout keeps the shell from hanging on a cluster that does not answer.
const completionTimeout = 2 * time.Second

// addCompletions completes each argument by its placeholder in the command's usage line.
func addCompletions(root *cobra.Command) {
	for _, command := range root.Commands() {
		if command.ValidArgsFunction == nil && command.ValidArgs == nil {
			command.ValidArgsFunction = completeArgument
		}
		for name, complete := range flagCompletions {
			_ = command.RegisterFlagCompletionFunc(name, complete) // It fails for a command without that flag.
		}
	}
}

var flagCompletions = map[string]cobra.CompletionFunc{
	"lang": func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(scaffold.Languages(), typed)
	},
	"daemon": func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer([]string{allDaemons, "nimbus", "supervisor"}, typed)
	},
	"to": func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(namesInCluster(command, args, "BOLT"), typed)
	},
}

func offer(names []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
}

func completeArgument(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	placeholders := strings.Fields(command.Use)[1:]
	if command.Flags().Changed("daemon") {
		placeholders = placeholders[1:] // It takes the place of NAME.
	}
	if len(placeholders) == 0 || len(args) >= len(placeholders) && !strings.Contains(placeholders[len(placeholders)-1], "...") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var names []string
	switch placeholder := strings.Trim(placeholders[min(len(args), len(placeholders)-1)], "[]."); {
	case placeholder == "COMPONENT" && placeholders[0] == "PATH":
		names = componentsInFile(args[0])
	case placeholder == "NAME", placeholder == "COMPONENT", placeholder == "BOLT":
		names = namesInCluster(command, args, placeholder)
	case strings.HasSuffix(placeholder, "LEVEL"):
		names = []string{"debug", "info", "warn", "error"}
	case placeholder == "KEY" && command.Name() == "config":
		names = slices.Sorted(maps.Keys(config.Defaults()))
	case placeholder == "KEY", placeholder == "ID", placeholder == "TUPLE":
	default:
		return nil, cobra.ShellCompDirectiveDefault
	}
	return offer(names, typed)
}

// namesInCluster returns nothing if the cluster does not answer.
func namesInCluster(command *cobra.Command, args []string, placeholder string) (names []string) {
	if placeholder != "NAME" && len(args) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
	defer cancel()
	var flags daemonFlags
	flags.file, _ = command.Flags().GetString("config")
	flags.overrides, _ = command.Flags().GetStringArray("conf")
	conf, err := flags.clientConf()
	if err != nil {
		return nil
	}
	client, _, err := dialNimbus(conf)
	if err != nil {
		return nil
	}
	client.OnDelay = func(string) {}
	if placeholder == "NAME" {
		summaries, _ := client.List(ctx)
		for _, summary := range summaries {
			names = append(names, summary.Name)
		}
		return names
	}
	status, _ := client.Status(ctx, args[0])
	for _, c := range status.Components {
		if placeholder != "BOLT" || c.Role == string(topology.Bolt) {
			names = append(names, c.ID)
		}
	}
	return names
}

// componentsInFile only parses YAML. Loading a topology may run a program, which a Tab must never do.
func componentsInFile(path string) (ids []string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, "topology.yaml")
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return nil
	}
	data, _ := os.ReadFile(path)
	report := &yamlfile.Report{}
	root := report.Parse(path, data, yamlfile.Strict)
	for _, pair := range slices.Concat(report.Map(root.Get("spouts"), "spouts"), report.Map(root.Get("bolts"), "bolts")) {
		ids = append(ids, terminal.Line(pair.Key))
	}
	return ids
}
