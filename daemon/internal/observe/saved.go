package observe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"rainband/daemon/internal/nimbus/api"
	"rainband/daemon/internal/store"
)

// Saved reaches state and dead letters, as [api.Client] does.
type Saved interface {
	State(ctx context.Context, name string, query store.StateQuery) (io.ReadCloser, error)
	Letters(ctx context.Context, name string, after api.LetterID, limit int) (api.Letters, error)
	ReplayLetters(ctx context.Context, name string, choice api.LetterChoice) (api.LettersDone, error)
	PurgeLetters(ctx context.Context, name string, choice api.LetterChoice) (api.LettersDone, error)
}

// maxEntries bounds a page of state.
const maxEntries = 1000

// savedControls is the part of [Controls] that both backends make of a [Saved].
type savedControls struct {
	reach func(name string) (Saved, error)
}

func (c savedControls) State(ctx context.Context, name, bolt, key string, limit int) ([]Entry, error) {
	saved, err := c.reach(name)
	if err != nil {
		return nil, err
	}
	query := store.StateQuery{Bolt: bolt, Limit: min(max(limit, 1), maxEntries)}
	if key != "" {
		query.Key = &key
	}
	lines, err := saved.State(ctx, name, query)
	if err != nil {
		return nil, classify(err)
	}
	defer lines.Close()
	entries := []Entry{}
	for decoder := json.NewDecoder(lines); ; {
		var entry store.StateEntry
		if err := decoder.Decode(&entry); errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		entries = append(entries, Entry{string(entry.Key), string(entry.Value)})
	}
}

func (c savedControls) DeadLetters(ctx context.Context, name, after string, limit int) (Letters, error) {
	saved, err := c.reach(name)
	var last api.LetterID
	if err == nil && after != "" {
		last, err = parseLetterID(after)
	}
	if err != nil {
		return Letters{}, err
	}
	page, err := saved.Letters(ctx, name, last, limit)
	letters := Letters{Total: page.Total, Letters: []Letter{}, More: page.More && page.Total > len(page.Letters), Gaps: page.Gaps}
	for _, l := range page.Letters {
		text := strings.ToValidUTF8(string(l.Tuple)+string(l.Raw), "\uFFFD")
		letters.Letters = append(letters.Letters,
			Letter{l.LetterID.String(), l.Time, l.Component, l.Stream, l.FailedIn, text, l.Tuple != nil, l.Attempts, l.Cause})
	}
	return letters, classify(err)
}

func (c savedControls) Replay(ctx context.Context, name string, ids []string) (int, error) {
	return c.change(ctx, name, ids, Saved.ReplayLetters)
}

func (c savedControls) Purge(ctx context.Context, name string, ids []string) (int, error) {
	return c.change(ctx, name, ids, Saved.PurgeLetters)
}

func (c savedControls) change(
	ctx context.Context, name string, ids []string, do func(Saved, context.Context, string, api.LetterChoice) (api.LettersDone, error),
) (int, error) {
	saved, err := c.reach(name)
	if err != nil {
		return 0, err
	}
	choice := api.LetterChoice{All: len(ids) == 0, IDs: make([]api.LetterID, len(ids))}
	for i, id := range ids {
		if choice.IDs[i], err = parseLetterID(id); err != nil {
			return 0, err
		}
	}
	done, err := do(saved, ctx, name, choice)
	if reasons := slices.Compact(slices.Sorted(maps.Values(done.Refusals))); err == nil && len(reasons)+len(done.Gaps) > 0 {
		err = Refusal(ErrRefused, "%d done, and others left: %s", done.Done, strings.Join(append(reasons, done.Gaps...), "; "))
	}
	return done.Done, classify(err)
}

func parseLetterID(text string) (id api.LetterID, err error) {
	if err := id.UnmarshalText([]byte(text)); err != nil {
		return id, Refusal(ErrRefused, "%v", err)
	}
	return id, nil
}

// Refusal returns an error that matches kind, which is [ErrNotFound] or [ErrRefused], but does not quote it.
func Refusal(kind error, format string, args ...any) error {
	return refusalError{kind, fmt.Sprintf(format, args...)}
}

type refusalError struct {
	kind   error
	reason string
}

func (e refusalError) Error() string { return e.reason }
func (e refusalError) Unwrap() error { return e.kind }
