package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/bundle"
	"rainband/daemon/internal/deps"
)

func init() { register(bundleCommand) }

func bundleCommand(*app) *cobra.Command {
	var flags topologyFlags
	var output string
	var vendor bool
	command := &cobra.Command{
		Use:   "bundle [PATH] -o FILE",
		Short: "Pack a topology and its folder into one file, for submit or run",
		Long: "Pack a topology and its folder into one file, for submit or run, and print its hash.\n" +
			"--var and -c serve only to check the topology: give them again when the bundle is used.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkBundleOutput(output); err != nil {
				return exitError{exitBadInput, err}
			}
			source, err := flags.loadArgs(command.Context(), args)
			if err != nil {
				return err
			}
			defer source.Close()
			summary, err := packBundle(command.Context(), source, output, vendor)
			if err != nil {
				return err
			}
			command.PrintErrf("Wrote %s: %d entries in %d bytes.\n", output, summary.Entries, summary.Bytes)
			_, err = fmt.Fprintln(command.OutOrStdout(), summary.Hash)
			return err
		},
	}
	flags.add(command)
	command.Flags().StringVarP(&output, "output", "o", "", "write the bundle to `FILE`, usually NAME.rbundle")
	command.Flags().BoolVar(&vendor, "vendor", false, "include the packages that it depends on, for machines with no network")
	return command
}

// checkBundleOutput keeps a slip of the hand from replacing a source file, another archive, a folder or a device.
func checkBundleOutput(path string) error {
	if path == "" || path == "-" {
		return errors.New("name the bundle's file with -o FILE")
	}
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > 0 && !bundle.HasManifest(path)) {
		return fmt.Errorf("%s exists and is not a bundle; choose another name for -o", path)
	}
	return nil
}

// packBundle writes the bundle of a loaded topology to path.
func packBundle(ctx context.Context, source loaded, path string, vendor bool) (bundle.Summary, error) {
	overlay, err := os.MkdirTemp("", "rainband-bundle-")
	if err != nil {
		return bundle.Summary{}, err
	}
	defer func() { _ = os.RemoveAll(overlay) }()
	entry, err := source.Entry(overlay)
	if err == nil && vendor {
		err = deps.Vendor(ctx, source.Dir, overlay, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	}
	if err != nil {
		return bundle.Summary{}, err
	}
	summary, err := bundle.PackFile(path, source.Dir, bundle.Options{Entry: entry, Overlay: overlay})
	if errors.Is(err, bundle.ErrRefused) {
		return summary, exitError{exitBadInput, err}
	}
	if err != nil {
		return summary, fmt.Errorf("cannot make the bundle %s: %w", path, err)
	}
	return summary, nil
}
