package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/bundle"
	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/connector"
	"rainband/daemon/internal/console"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/nimbus/files"
	"rainband/daemon/internal/topology"
)

func init() { register(submitCommand, updateCommand) }

func submitCommand(*app) *cobra.Command {
	d := &deployment{change: change{Request: api.Request{Kind: cluster.Submit}}, done: "running"}
	command := d.command("submit [PATH]", "Pack a topology, send it to the cluster, and wait until it runs")
	command.Aliases = []string{"jar"}
	command.Flags().BoolVarP(&d.Inactive, "inactive", "i", false, "leave its spouts paused until it is activated")
	return command
}

func updateCommand(*app) *cobra.Command {
	d := &deployment{change: change{Request: api.Request{Kind: cluster.Update}}, done: "updated"}
	return d.command("update [PATH]", "Drain a topology and replace it; go back if the new version does not start")
}

// deployment is a change that brings code.
type deployment struct {
	change
	flags topologyFlags
	done  string
}

func (d *deployment) command(use, short string) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.ArbitraryArgs, RunE: d.flags.withClient(d.run)}
	d.flags.add(command)
	d.flags.addStormJar(command)
	d.addFlags(command)
	command.Flags().StringArrayVar(&d.DropState, "drop-state", nil,
		"delete the saved state of `BOLT`, or a spout's position, once the topology runs; may be repeated")
	command.Flags().Func("name", "use this `NAME`, and not the topology's own", func(name string) error {
		return command.Flags().Set("conf", "topology.name="+strconv.Quote(name))
	})
	return command
}

func (d *deployment) run(ctx context.Context, client *api.Client, args []string) error {
	source, err := d.flags.loadArgs(ctx, args)
	if err != nil {
		return err
	}
	defer source.Close()
	listing, err := bundle.List(source.Dir, bundle.Options{})
	if err != nil {
		return exitError{exitBadInput, err}
	}
	daemons, err := client.Cluster(ctx)
	if err != nil {
		return err
	}
	version, err := files.Fit(source.Topology, builtins(), files.Folder{
		Dir: source.Dir, Bundled: listing.HasMatch, Local: isThisMachine(daemons), Temporary: source.Temporary,
	})
	if err != nil {
		return exitError{exitBadInput, err}
	}
	name := source.Topology.Name
	if err := client.Check(ctx, name, d.Kind); err != nil {
		return err
	}
	if d.Version = &version; d.Inactive {
		d.done = "ready, and inactive"
	}
	if err := d.deliver(ctx, client, source); err != nil {
		return err
	}
	pointToOutputs(ctx, client, version.Topology)
	return nil
}

// deliver uploads the bundle and asks for the change. It starts again if a new leader lacks what the old one was given.
func (d *deployment) deliver(ctx context.Context, client *api.Client, source loaded) (err error) {
	const attempts = 3
	for range attempts {
		if d.Version.Bundle, err = upload(ctx, client, source); err == nil {
			err = d.carryOut(ctx, client, source.Topology.Name, d.done)
		}
		if refusal, _ := errors.AsType[api.RefusedError](err); refusal.Status != http.StatusGone {
			break
		}
	}
	return err
}

// pointToOutputs says where relative outputs go, since that is not where `run` puts them.
func pointToOutputs(ctx context.Context, client *api.Client, top *topology.Topology) {
	for _, c := range top.Components {
		path := c.With.Text("path")
		if c.Role != topology.Bolt || path == "" || filepath.IsAbs(path) || connector.FromEnvironment(path) {
			continue
		}
		status, _ := client.Status(ctx, top.Name) // the change is done, whether or not this can be told
		for _, w := range status.Workers {
			if w.DataDir != "" && slices.Contains(w.Tasks, c.FirstTask) {
				progressf("%s writes %s on %s", c.ID, filepath.Join(w.DataDir, path), w.Host)
			}
		}
	}
}

// isThisMachine says whether a cluster can be reached only over loopback, and so has no other machine.
func isThisMachine(daemons api.Cluster) bool {
	return !slices.ContainsFunc(daemons.Nimbuses, func(n api.Nimbus) bool { return isElsewhere(n.Address) }) &&
		!slices.ContainsFunc(daemons.Supervisors, func(s api.Supervisor) bool { return isElsewhere(s.Address) })
}

// upload packs a topology and gives Nimbus the bundle. It returns the bundle's hash.
func upload(ctx context.Context, client *api.Client, source loaded) (string, error) {
	scratch, err := os.MkdirTemp("", "rainband-submit-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	path := filepath.Join(scratch, "bundle")
	summary, err := packBundle(ctx, source, path, false)
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return summary.Hash, client.Upload(ctx, summary.Hash, summary.Bytes, func() io.Reader {
		return &uploadMeter{
			content: io.NewSectionReader(file, 0, summary.Bytes), name: source.Topology.Name,
			shown: time.Now(), inPlace: console.IsTerminal(os.Stderr),
		}
	})
}

// uploadMeter reports how much has been read: in place on a terminal, and a line a second elsewhere.
type uploadMeter struct {
	content *io.SectionReader
	name    string
	inPlace bool
	sent    int64
	shown   time.Time
}

func (m *uploadMeter) Read(into []byte) (int, error) {
	count, err := m.content.Read(into)
	m.sent += int64(count)
	total, interval, end := m.content.Size(), time.Second, "\n"
	if m.inPlace && m.sent < total {
		interval, end = 100*time.Millisecond, "\r"
	}
	if count > 0 && (m.sent == total || time.Since(m.shown) >= interval) {
		m.shown = time.Now()
		fmt.Fprintf(os.Stderr, "%s: uploading %d kB: %3d%%%s", m.name, (total+999)/1000, 100*m.sent/total, end)
	}
	return count, err
}
