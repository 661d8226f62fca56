package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/store"
	"rainband/daemon/internal/terminal"
	"rainband/multilang/component"
)

func init() { register(stateCommand) }

func stateCommand(*app) *cobra.Command {
	var format reportFormat
	var query store.StateQuery
	command := &cobra.Command{
		Use: "state NAME BOLT [KEY]", Short: "Show a bolt's committed state", Args: cobra.RangeArgs(2, 3),
		Long: `Show a bolt's state as of its last commit: each key and its value, as JSON with a tab between them.
With KEY, show that key's value, or exit with 1 if it has none. KEY is JSON, or a string without its quotes.`,
	}
	command.Flags().IntVarP(&query.Limit, "limit", "n", 0, "show only the first `N` keys")
	command.Flags().StringVar(&query.After, "after", "", "start after this `KEY`")
	return savedDataCommand(format.add(command), func(ctx context.Context, data savedData, args []string) error {
		if query.Limit < 0 {
			return exitError{exitBadInput, errors.New("--limit cannot be negative")}
		}
		if query.Bolt = args[1]; len(args) > 2 {
			query.Key = &args[2]
		}
		entries, err := data.State(ctx, args[0], query)
		if err != nil {
			return err
		}
		defer entries.Close()
		count, err := format.printState(entries, query.Key != nil)
		if err == nil && count == 0 && query.Key != nil {
			return fmt.Errorf("%s has no committed key %.200s", query.Bolt, *query.Key)
		}
		return err
	})
}

func (f *reportFormat) printState(entries io.Reader, valueOnly bool) (count int, err error) {
	in, out := bufio.NewReader(entries), bufio.NewWriter(os.Stdout)
	for ; ; count++ {
		line, err := in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return count, out.Flush()
		}
		var entry struct{ Key, Value []byte }
		if err == nil && !f.json && !component.EachMember(bytes.TrimSpace(line), func(name, value []byte) {
			switch string(name) {
			case `"key"`:
				entry.Key = value
			case `"value"`:
				entry.Value = value
			}
		}) {
			err = errors.New("an entry is not JSON")
		}
		if err != nil {
			return count, errors.Join(out.Flush(), fmt.Errorf("the list of keys was cut short: %w", err))
		}
		var text string
		switch {
		case f.json:
			text = terminal.JSON(string(line))
		case valueOnly:
			text = terminal.JSON(string(entry.Value)) + "\n"
		default:
			text = terminal.JSON(string(entry.Key)) + "\t" + terminal.JSON(string(entry.Value)) + "\n"
		}
		if _, err := out.WriteString(text); err != nil {
			return count, err
		}
	}
}
