package cli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"rainband/daemon/internal/console"
	"rainband/daemon/internal/terminal"
	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker"
)

const redrawInterval = 250 * time.Millisecond

// tally is the counters of some tasks, added up.
type tally struct {
	emitted, acked, errors, replayed, deadLettered, restarts, late uint64
	failed                                                         uint64
	queued, pending, down                                          int
	read, total                                                    int64
	metrics                                                        map[string]float64
}

func (t *tally) add(task *worker.TaskStatus) {
	t.emitted += task.Emitted
	t.acked += task.Acked
	t.errors += task.ErrorCount
	t.replayed += task.Replayed
	t.deadLettered += task.DeadLettered
	t.restarts += task.Restarts
	t.late += task.Late
	t.failed += task.Failed
	t.queued += task.Queued
	t.pending += task.Pending
	if !task.Running {
		t.down++
	}
	t.read += task.Read
	t.total += task.Total
	for name, value := range task.Metrics {
		if t.metrics == nil {
			t.metrics = map[string]float64{}
		}
		t.metrics[name] += value
	}
}

type totals struct {
	all, spouts tally
	components  map[string]*tally
}

// progress shows how a run is going, and how it went.
type progress struct {
	top    *topology.Topology
	order  []*topology.Component
	screen *console.Console
	began  time.Time

	drawn  time.Time
	before totals
}

func newProgress(top *topology.Topology, screen *console.Console) *progress {
	p := &progress{top: top, screen: screen, began: time.Now(), drawn: time.Now()}
	for _, c := range top.Components {
		if c.Role == topology.Spout {
			p.order = append(p.order, c)
		}
	}
	for i := 0; i < len(p.order); i++ { // in the order that tuples flow
		for _, edge := range top.Subscribers(p.order[i].ID) {
			if next := top.Component(edge.To); !slices.Contains(p.order, next) {
				p.order = append(p.order, next)
			}
		}
	}
	p.before = p.add(worker.Status{})
	return p
}

func (p *progress) add(status worker.Status) totals {
	sums := totals{components: map[string]*tally{}}
	for _, c := range p.top.Components {
		sums.components[c.ID] = &tally{}
	}
	for i := range status.Tasks {
		task := &status.Tasks[i]
		sums.all.add(task)
		sums.components[task.Component].add(task)
		if p.top.Component(task.Component).Role == topology.Spout {
			sums.spouts.add(task)
		}
	}
	return sums
}

// spoutsHeldBack reports whether a spout may have tuples that it is not being asked for.
func (t totals) spoutsHeldBack() bool { return t.all.queued+t.spouts.pending+t.spouts.down > 0 }

// handled is what a component has got through: a spout's emits, or a bolt's inputs.
func (t totals) handled(c *topology.Component) uint64 {
	if c.Role == topology.Spout {
		return t.components[c.ID].emitted
	}
	return t.components[c.ID].acked
}

func (p *progress) show(now totals) {
	elapsed := time.Since(p.drawn)
	if !p.screen.Live() || elapsed < redrawInterval {
		return
	}
	heading := fmt.Sprintf("%s  %s", p.top.Name, time.Since(p.began).Truncate(time.Second))
	if now.all.total > 0 {
		const width = 20
		done := int(width * min(now.all.read, now.all.total) / now.all.total)
		heading += fmt.Sprintf("  [%s%s] %d%% of input read",
			strings.Repeat("#", done), strings.Repeat("-", width-done), 100*min(now.all.read, now.all.total)/now.all.total)
	}
	p.screen.Show(heading + "\n" + p.table("tuples\tper second\tqueued\terrors", func(c *topology.Component) []string {
		rate := float64(now.handled(c)-p.before.handled(c)) / elapsed.Seconds()
		return cells(now.handled(c), uint64(rate), uint64(now.components[c.ID].queued), now.components[c.ID].errors)
	}))
	p.before, p.drawn = now, time.Now()
}

func (p *progress) summary(now totals, finished bool) string {
	outcome := "finished in"
	if !finished {
		if now.all.emitted == 0 {
			return ""
		}
		outcome = "stopped after"
	}
	// A spout's count of acks includes records that were settled by a dead letter, and how many is not known.
	fate, showAcks := ", "+withCommas(now.spouts.acked)+" acked", true
	if now.all.deadLettered > 0 {
		fate, showAcks = ", "+plural(now.all.deadLettered, "dead letter"), false
	} else if p.top.Guarantee == topology.AtMostOnce {
		fate, showAcks = "", false
	}
	return fmt.Sprintf("%s %s %s: %s read%s\n", p.top.Name, outcome, time.Since(p.began).Round(time.Millisecond), plural(now.spouts.emitted, "record"), fate) +
		p.table("acked\temitted\terrors\trestarts", func(c *topology.Component) []string {
			own := now.components[c.ID]
			row := cells(own.acked, own.emitted, own.errors, own.restarts)
			if c.Role == topology.Spout && !showAcks {
				row[0] = "-"
			}
			return row
		}) + p.metrics(now)
}

// metrics lists the components' own metrics, summed over their tasks.
func (p *progress) metrics(now totals) string {
	var text strings.Builder
	for _, c := range p.order {
		if late := now.components[c.ID].late; late > 0 {
			fmt.Fprintf(&text, "  %s: %s came late\n", terminal.Line(c.ID), plural(late, "tuple"))
		}
		own := now.components[c.ID].metrics
		for _, name := range slices.Sorted(maps.Keys(own)) {
			fmt.Fprintf(&text, "  %s\n", terminal.Line(c.ID+": "+name+" = "+strconv.FormatFloat(own[name], 'f', -1, 64)))
		}
	}
	return text.String()
}

// whyRepeated says why records may have been processed twice, or is empty if none was.
func (p *progress) whyRepeated(now totals) string {
	switch {
	case now.all.replayed > 0:
		return plural(now.all.replayed, "record") + " replayed"
	case p.top.Guarantee == topology.ExactlyOnce:
	case now.spouts.restarts > 0:
		return "A spout was restarted"
	case now.spouts.failed > now.spouts.deadLettered:
		return plural(now.spouts.failed-now.spouts.deadLettered, "failed record") + " went back to a spout"
	}
	return ""
}

func cells(numbers ...uint64) (row []string) {
	for _, number := range numbers {
		row = append(row, withCommas(number))
	}
	return row
}

func (p *progress) table(headings string, row func(*topology.Component) []string) string {
	longest := 0
	for _, c := range p.order {
		longest = max(longest, len(c.ID))
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	_, _ = fmt.Fprintf(table, "\t%s\t\n", headings)
	for _, c := range p.order {
		_, _ = fmt.Fprintf(table, "%-*s\t%s\t\n", longest, terminal.Line(c.ID), strings.Join(row(c), "\t"))
	}
	_ = table.Flush() // a strings.Builder takes everything
	return text.String()
}
