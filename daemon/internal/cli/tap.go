package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/terminal"
	"rainband/daemon/internal/worker/meter"
)

var errEnough = errors.New("enough tuples")

func init() { register(tapCommand) }

func tapCommand(*app) *cobra.Command {
	var format reportFormat
	var query meter.TapQuery
	var count int
	command := &cobra.Command{
		Use: "tap NAME COMPONENT", Short: "Show a live sample of a component's tuples", Args: cobra.ExactArgs(2),
		Long: "Show a live sample of what a component emits, or of what it receives if it emits nothing.\n" +
			"The topology never waits for a tap: tuples beyond --rate, or that are not read in time, are not shown.",
	}
	command.Flags().StringVar(&query.Stream, "stream", "", "show only this `STREAM`")
	command.Flags().StringVar(&query.To, "to", "", "show only what goes to this `BOLT`")
	command.Flags().IntVar(&query.Rate, "rate", meter.DefaultTapRate, "show at most `N` tuples a second from each worker")
	command.Flags().FuncP("count", "n", "stop after `N` tuples", func(text string) (err error) {
		count, err = parseCount(text)
		return err
	})
	return clientCommand(format.add(command), func(ctx context.Context, client *api.Client, args []string) error {
		if query.Component = args[1]; query.Rate < 1 || query.Rate > meter.MaxTapRate {
			return exitError{exitBadInput, fmt.Errorf("--rate must be from 1 to %d", meter.MaxTapRate)}
		}
		err := client.Tap(ctx, args[0], query, func(tuple meter.Tapped) error {
			err := format.printTapped(tuple)
			if count--; err == nil && count == 0 {
				return errEnough
			}
			return err
		})
		if errors.Is(err, errEnough) {
			return nil
		}
		return unlessLeft(ctx, err)
	})
}

func (f *reportFormat) printTapped(tuple meter.Tapped) error {
	if f.json {
		full := struct {
			meter.Tapped
			Values json.RawMessage `json:"values,omitempty"`
		}{Tapped: tuple}
		if json.Valid([]byte(tuple.Text)) {
			full.Values = json.RawMessage(tuple.Text)
		}
		return printJSON(full, "")
	}
	line := fmt.Sprintf("%s %s[%d] %s %s", tuple.Time.Local().Format("15:04:05.000"), tuple.Component, tuple.Task, tuple.Stream, tuple.Text)
	if tuple.Cut {
		line += "…"
	}
	_, err := io.WriteString(os.Stdout, terminal.Line(line)+"\n")
	return err
}
