package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/config"
	"rainband/daemon/internal/nimbus/api"
)

func init() { register(configCommand) }

func configCommand(*app) *cobra.Command {
	var flags daemonFlags
	var format reportFormat
	var ofCluster bool
	var ofTopology string
	command := &cobra.Command{
		Use:   "config [KEY...]",
		Short: "Print the effective configuration, with secrets masked",
		Long:  "Print the effective configuration, with secrets masked. A KEY that is unset and has no default is null.",
		RunE: func(command *cobra.Command, keys []string) error {
			if ofCluster || ofTopology != "" {
				return flags.withClient(func(ctx context.Context, client *api.Client, _ []string) error {
					conf, err := client.Config(ctx, ofTopology)
					if err != nil {
						return err
					}
					return format.printConfig(conf, keys)
				})(command, keys)
			}
			settings, err := flags.settings()
			if err != nil {
				return err
			}
			return format.printConfig(config.Masked(config.Merge(config.Defaults(), settings.Values())), keys)
		},
	}
	flags.add(command)
	command.Flags().BoolVar(&ofCluster, "cluster", false, "print the leading Nimbus's, and not this machine's")
	command.Flags().StringVar(&ofTopology, "topology", "", "print that of the submitted topology `NAME`")
	command.MarkFlagsMutuallyExclusive("cluster", "topology")
	return format.add(command)
}

// printConfig prints the keys, or with none all of them. The text is YAML.
func (f *reportFormat) printConfig(conf config.Values, keys []string) error {
	if len(keys) == 0 {
		keys = slices.Sorted(maps.Keys(conf))
	}
	chosen, lines := config.Values{}, []string{}
	for _, key := range keys {
		value, known := conf[key]
		if !known && !config.IsDeclared(key) {
			return exitError{exitBadInput, fmt.Errorf("the configuration has no key %q", key)}
		}
		text, err := json.Marshal(value)
		if err != nil {
			return err
		}
		chosen[key], lines = value, append(lines, fmt.Sprintf("%s: %s", key, text))
	}
	return f.print(chosen, func(p *page) {
		for _, line := range lines {
			p.linef("%s", line)
		}
	})
}
