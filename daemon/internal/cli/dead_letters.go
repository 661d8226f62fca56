package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"rainband/daemon/internal/nimbus/api"
)

func init() { register(deadLettersCommand) }

type deadLetterFlags struct {
	reportFormat
	replay, purge bool
}

func deadLettersCommand(*app) *cobra.Command {
	var flags deadLetterFlags
	command := &cobra.Command{
		Use: "dead-letters NAME [ID...]", Short: "List, replay or purge the records that a topology gave up on", Args: cobra.MinimumNArgs(1),
		Long: "List, replay or purge the records that a topology gave up on: those with the given ids, or all.",
	}
	command.Flags().BoolVar(&flags.replay, "replay", false, "send them through the topology again, and then remove them")
	command.Flags().BoolVar(&flags.purge, "purge", false, "delete them")
	flags.add(command).MarkFlagsMutuallyExclusive("replay", "purge", "json")
	return savedDataCommand(command, flags.run)
}

func (f *deadLetterFlags) run(ctx context.Context, data savedData, args []string) error {
	name, choice := args[0], api.LetterChoice{All: len(args) == 1}
	for _, text := range slices.Compact(slices.Sorted(slices.Values(args[1:]))) {
		var id api.LetterID
		if err := id.UnmarshalText([]byte(text)); err != nil {
			return exitError{exitBadInput, fmt.Errorf("%w; the actions are --replay and --purge", err)}
		}
		choice.IDs = append(choice.IDs, id)
	}
	act, outcome := data.PurgeLetters, "deleted"
	switch _, local := data.(runData); {
	case f.replay && local:
		act, outcome = data.ReplayLetters, "queued for the next `rainband run` in that --data-dir"
	case f.replay:
		act, outcome = data.ReplayLetters, "replayed"
	case !f.purge:
		return f.list(ctx, data, name, choice)
	}
	done, err := act(ctx, name, choice)
	if err != nil {
		return err
	}
	progressf("%s %s", plural(done.Done, "dead letter"), outcome)
	return shortfall(done, choice)
}

func (f *deadLetterFlags) list(ctx context.Context, data savedData, name string, choice api.LetterChoice) error {
	var shown api.LettersDone
	for page := (api.Letters{More: true}); page.More; {
		var after api.LetterID
		if len(page.Letters) > 0 {
			after = page.Letters[len(page.Letters)-1].LetterID
		}
		var err error
		if page, err = data.Letters(ctx, name, after, 0); err != nil {
			return err
		}
		shown.Gaps, page.More = append(shown.Gaps, page.Gaps...), page.More && len(page.Letters) > 0
		for _, letter := range page.Letters {
			if !choice.All && !slices.Contains(choice.IDs, letter.LetterID) {
				continue
			}
			if err := f.printLetter(letter); err != nil {
				return err
			}
			shown.Done++
		}
	}
	if err := shortfall(shown, choice); err != nil || shown.Done > 0 {
		return err
	}
	progressf("%s has no dead letters", name)
	return nil
}

func (f *reportFormat) printLetter(letter api.Letter) error {
	if f.json {
		return printJSON(letter, "")
	}
	record, remark := string(letter.Tuple), ""
	if letter.Tuple == nil {
		record = fmt.Sprintf("%q", letter.Raw)
	}
	if letter.Queued {
		remark = ", queued for replay"
	}
	const shownRunes = 500
	if short := fmt.Sprintf("%.*s", shownRunes, record); short != record {
		record = short + " (--json shows the rest)"
	}
	var p page
	p.linef("%s  %s  from %s, failed in %s after %s%s\nrecord: %s\ncause: %s", letter.LetterID, letter.Time.Local().Format(logTimeLayout),
		letter.Component, letter.FailedIn, plural(letter.Attempts, "attempt"), remark, record, letter.Cause)
	_, err := io.WriteString(os.Stdout, p.String())
	return err
}

// shortfall explains why not every chosen letter was dealt with, if so.
func shortfall(done api.LettersDone, choice api.LetterChoice) error {
	var faults []error
	if done.Kept > 0 {
		faults = append(faults, fmt.Errorf("%s could not be replayed", plural(done.Kept, "dead letter")))
	}
	for _, id := range slices.SortedFunc(maps.Keys(done.Refusals), func(a, b api.LetterID) int {
		return cmp.Or(cmp.Compare(a.Machine, b.Machine), cmp.Compare(a.Number, b.Number))
	}) {
		faults = append(faults, fmt.Errorf("  %s: %s", id, done.Refusals[id]))
	}
	for _, gap := range slices.Compact(slices.Sorted(slices.Values(done.Gaps))) {
		faults = append(faults, fmt.Errorf("some dead letters may be out of reach: %s", gap))
	}
	if missing := len(choice.IDs) - done.Done - done.Kept; missing > 0 && len(done.Gaps) == 0 {
		faults = append(faults, fmt.Errorf("no dead letter was found for %s", plural(missing, "id")))
	}
	return errors.Join(faults...)
}
