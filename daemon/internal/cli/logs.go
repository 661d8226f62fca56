package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/cluster"
	"rainband/daemon/internal/hostport"
	"rainband/daemon/internal/nimbus/api"
)

const logTimeLayout = "2006-01-02 15:04:05.000"

func init() { register(logsCommand, errorsCommand) }

func logsCommand(*app) *cobra.Command {
	var format reportFormat
	var query cluster.LogQuery
	var since time.Duration
	command := &cobra.Command{
		Use: "logs NAME [COMPONENT]", Short: "Show a topology's logs from every machine", Args: cobra.RangeArgs(1, 2),
	}
	command.Flags().BoolVarP(&query.Follow, "follow", "f", false, "keep printing new lines until the topology is killed")
	command.Flags().IntVarP(&query.Tail, "tail", "n", 200, "start with the last `N` lines; -1 is all")
	command.Flags().DurationVar(&since, "since", 0, "leave out lines older than this, such as 10m")
	return clientCommand(format.add(command), func(ctx context.Context, client *api.Client, args []string) error {
		if len(args) > 1 {
			query.Component = args[1]
		}
		if since > 0 {
			query.Since = time.Now().Add(-since)
		}
		return unlessLeft(ctx, client.Logs(ctx, args[0], query, format.printLogEvent))
	})
}

func (f *reportFormat) printLogEvent(event api.LogEvent) error {
	line := event.Line
	if line == nil {
		progressf("%s", event.Gap)
		return nil
	}
	if f.json {
		return printJSON(line, "")
	}
	var p page
	p.linef("%s %-6s %s %s", line.Time.Local().Format(logTimeLayout), line.Level, origin(line.Host, line.Port, line.Component, line.Task), line.Message)
	_, err := io.WriteString(os.Stdout, p.String())
	return err
}

func origin(host string, port int, component string, task int) string {
	if component == "" {
		return hostport.Join(host, port) + " worker:"
	}
	return fmt.Sprintf("%s %s[%d]:", hostport.Join(host, port), component, task)
}

func errorsCommand(*app) *cobra.Command {
	var format reportFormat
	command := &cobra.Command{
		Use: "errors NAME", Aliases: []string{"get-errors"}, Short: "Show a topology's newest errors", Args: cobra.ExactArgs(1),
	}
	return clientCommand(format.add(command), func(ctx context.Context, client *api.Client, args []string) error {
		faults, err := client.Errors(ctx, args[0])
		if err != nil {
			return err
		}
		return format.print(faults, func(p *page) { p.faults(faults) })
	})
}

func (p *page) faults(faults []cluster.Error) {
	if len(faults) == 0 {
		p.linef("No errors.")
	}
	for _, e := range faults {
		p.linef("%s %s %s", e.Time.Local().Format(logTimeLayout), origin(e.Host, e.Port, e.Component, e.Task), e.Message)
	}
}
