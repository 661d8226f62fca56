package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"rainband/daemon/internal/console"
	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/observe"
	"rainband/daemon/internal/worker"
)

const (
	watchInterval = time.Second
	clearScreen   = "\x1b[H\x1b[2J"
)

// statusReport is what `status NAME` prints.
type statusReport struct {
	api.Status
	Diagnosis observe.Diagnosis   `json:"diagnosis"`
	Figures   []observe.Component `json:"figures"`
	Edges     []observe.Edge      `json:"edges"`
}

func askStatus(ctx context.Context, client *api.Client, name string) (any, func(*page), error) {
	status, err := client.Status(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	top := observe.Describe(&status)
	status.Definition = nil
	for _, w := range status.Workers { // the figures have the readings
		for i := range cmp.Or(w.Report, &worker.Status{}).Tasks {
			w.Report.Tasks[i].Reading = nil
		}
	}
	return statusReport{status, top.Diagnosis, top.Components, top.Edges}, func(p *page) { p.status(status, top) }, nil
}

// watch prints a report again and again: in place on a terminal, and one after another elsewhere.
func (f *reportFormat) watch(ctx context.Context, ask func() (any, func(*page), error)) error {
	separator, inPlace := "", console.IsTerminal(os.Stdout) && os.Getenv("TERM") != "dumb"
	for tick := time.Tick(watchInterval); ; separator = "\n" {
		result, describe, err := ask()
		switch {
		case err != nil:
		case f.json:
			err = printJSON(result, "")
		default:
			var text page
			if describe(&text); inPlace {
				separator = clearScreen
			}
			_, err = io.WriteString(os.Stdout, separator+text.String())
		}
		if err != nil {
			return unlessLeft(ctx, err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return nil
		}
	}
}

// unlessLeft drops the error of a command that runs until it is interrupted, or its reader leaves.
func unlessLeft(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

func (p *page) diagnosis(diagnosis observe.Diagnosis) {
	p.WriteByte('\n')
	for _, finding := range diagnosis.Findings {
		p.linef("%-8s %s", finding.Level, finding.Text)
		if finding.Advice != "" {
			p.linef("%-8s %s", "", finding.Advice)
		}
	}
}

// pace adds the figures of the last few seconds.
func (p *page) pace(top *observe.Topology) {
	var rows [][]any
	for i := range top.Components {
		c := &top.Components[i]
		in, oldest, lag := observe.Amount(c.Rate.Executed), observe.Seconds(c.Oldest), "-"
		if c.IsSpout() {
			in, oldest = "-", "-"
		}
		if c.Lag != nil {
			if lag = observe.Amount(*c.Lag); c.LagUnit == "bytes" {
				lag = humanize.Bytes(uint64(*c.Lag))
			}
		}
		rows = append(rows, []any{
			c.ID, in, observe.Amount(c.Rate.Emitted), observe.Percent(c.Busy), observe.Percent(c.Blocked),
			observe.Seconds(c.Latency().Mean), observe.Seconds(c.Latency().P99), oldest, lag, observe.Percent(c.CPU), humanize.Bytes(uint64(c.Memory)),
		})
	}
	p.table("COMPONENT IN/S OUT/S BUSY BLOCKED LATENCY P99 OLDEST LAG CPU MEMORY", rows)
}
