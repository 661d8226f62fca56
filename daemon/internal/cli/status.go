package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/hostport"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/observe"
)

func init() { register(listCommand, statusCommand) }

func listCommand(*app) *cobra.Command {
	var format reportFormat
	command := &cobra.Command{Use: "list", Short: "List the cluster's topologies", Args: cobra.NoArgs}
	return clientCommand(format.add(command), func(ctx context.Context, client *api.Client, _ []string) error {
		summaries, err := client.List(ctx)
		if err != nil {
			return err
		}
		return format.print(summaries, func(p *page) { p.topologies(summaries) })
	})
}

func statusCommand(*app) *cobra.Command {
	var format reportFormat
	command := &cobra.Command{
		Use: "status [NAME]", Short: "Say how a topology is and what limits it, or show the cluster's daemons", Args: cobra.MaximumNArgs(1),
	}
	watch := command.Flags().BoolP("watch", "w", false, "report again every second, until interrupted")
	return clientCommand(format.add(command), func(ctx context.Context, client *api.Client, args []string) error {
		ask := func() (any, func(*page), error) {
			if len(args) > 0 {
				return askStatus(ctx, client, args[0])
			}
			daemons, err := client.Cluster(ctx)
			return daemons, func(p *page) { p.daemons(daemons) }, err
		}
		if *watch {
			return format.watch(ctx, ask)
		}
		result, describe, err := ask()
		if err != nil {
			return err
		}
		return format.print(result, describe)
	})
}

func (p *page) topologies(summaries []api.Summary) {
	if len(summaries) == 0 {
		p.linef("No topologies running.")
		return
	}
	var rows [][]any
	for _, s := range summaries {
		rows = append(rows, []any{s.Name, s.Status, s.NumTasks, s.NumWorkers, s.UptimeSecs, s.ID})
	}
	p.table("Topology_name Status Num_tasks Num_workers Uptime_secs Topology_Id", rows)
}

func (p *page) daemons(daemons api.Cluster) {
	var nimbuses, supervisors [][]any
	for _, n := range daemons.Nimbuses {
		role := "standby"
		if n.Leader {
			role = "leader"
		}
		nimbuses = append(nimbuses, []any{n.ID, n.Address, time.Since(n.Started).Round(time.Second), role})
	}
	for _, s := range daemons.Supervisors {
		var labels []string
		for _, name := range slices.Sorted(maps.Keys(s.Labels)) {
			labels = append(labels, name+"="+s.Labels[name])
		}
		slots := fmt.Sprintf("%d/%d", s.UsedSlots, len(s.Slots))
		supervisors = append(supervisors, []any{s.ID, s.Address, time.Since(s.Started).Round(time.Second), slots, strings.Join(labels, " ")})
	}
	p.table("NIMBUS ADDRESS UPTIME ROLE", nimbuses)
	p.table("SUPERVISOR ADDRESS UPTIME SLOTS LABELS", supervisors)
}

func (p *page) status(status api.Status, top *observe.Topology) {
	ended := ""
	if status.Ended {
		ended = "; its input has ended"
	}
	p.linef("%s is %s: version %d, submitted %s ago%s", status.Name, status.Status, status.Version, time.Duration(status.UptimeSecs)*time.Second, ended)
	p.diagnosis(top.Diagnosis)
	p.pace(top)
	var components, workers [][]any
	for _, c := range status.Components {
		components = append(components, []any{
			c.ID, c.Role, c.Executors, fmt.Sprintf("%d/%d", c.Running, c.Tasks),
			c.Emitted, c.Acked, c.Failed, c.DeadLettered, c.Queued, c.Pending, c.Restarts, c.Errors,
		})
	}
	for _, w := range status.Workers {
		workers = append(workers, []any{hostport.Join(w.Host, w.Port), w.Supervisor, w.State, w.PID, w.Failures, taskRanges(w.Tasks), w.DataDir})
	}
	p.table("COMPONENT ROLE EXECUTORS RUNNING EMITTED ACKED FAILED DEAD QUEUED PENDING RESTARTS ERRORS", components)
	if len(workers) > 0 {
		p.table("WORKER SUPERVISOR STATE PID FAILURES TASKS DATA", workers)
	}
	if remarks := statusRemarks(status); len(remarks) > 0 {
		p.WriteByte('\n')
		for _, remark := range remarks {
			p.linef("%s", remark)
		}
	}
}

func statusRemarks(status api.Status) (remarks []string) {
	if status.Store != "" {
		remarks = append(remarks, "Its store is "+status.Store+".")
	}
	for _, c := range status.Components {
		if c.Pinned != "" {
			remarks = append(remarks, fmt.Sprintf("%s stays on its machine: %s", c.ID, c.Pinned))
		}
	}
	for _, waiting := range status.Waiting {
		remarks = append(remarks, fmt.Sprintf("%s (tasks %s) is waiting: %s", waiting.Component, taskRanges(waiting.Tasks), waiting.Reason))
	}
	for _, w := range status.Workers {
		if w.Problem != "" {
			remarks = append(remarks, fmt.Sprintf("Last problem on %s: %s", hostport.Join(w.Host, w.Port), w.Problem))
		}
	}
	if status.Problem != "" {
		remarks = append(remarks, "Last failure: "+status.Problem)
	}
	return remarks
}

// taskRanges spells ascending ids as in 1-3,7.
func taskRanges(tasks []int) string {
	var ranges []string
	for start, i := 0, 0; i < len(tasks); i++ {
		if i+1 < len(tasks) && tasks[i+1] == tasks[i]+1 {
			continue
		}
		text := strconv.Itoa(tasks[start])
		if i > start {
			text += "-" + strconv.Itoa(tasks[i])
		}
		ranges, start = append(ranges, text), i+1
	}
	return strings.Join(ranges, ",")
}
