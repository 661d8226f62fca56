package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/store"
)

// LetterID is a dead letter's number, and the supervisor whose SQLite file holds it, if one does. As text
// it is MACHINE-NUMBER, or NUMBER.
type LetterID struct {
	Machine string
	Number  int64
}

func (id LetterID) String() string {
	if id.Machine == "" {
		return strconv.FormatInt(id.Number, 10)
	}
	return fmt.Sprint(id.Machine, "-", id.Number)
}

// MarshalText implements [encoding.TextMarshaler].
func (id LetterID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *LetterID) UnmarshalText(text []byte) (err error) {
	number := string(text)
	if at := strings.LastIndex(number, "-"); at > 0 {
		id.Machine, number = number[:at], number[at+1:]
	}
	if id.Number, err = strconv.ParseInt(number, 10, 64); err != nil || id.Number < 1 {
		return fmt.Errorf("%.80q is not the id of a dead letter", text)
	}
	return nil
}

// Letter is a dead letter and its id.
type Letter struct {
	LetterID LetterID `json:"letter"`
	// Queued says that the next `run` replays it.
	Queued bool `json:"queued,omitempty"`
	deadletter.Letter
}

// Letters is a page of dead letters, all from one machine and oldest first.
type Letters struct {
	Letters []Letter `json:"letters"`
	// More says that there may be others after the last. Total counts those of all pages.
	More  bool `json:"more,omitempty"`
	Total int  `json:"total"`
	// Gaps says whose letters are missing, and why.
	Gaps []string `json:"gaps,omitempty"`
}

// Add appends the letters of a store's page.
func (l *Letters) Add(machine string, page store.LetterPage) {
	for _, letter := range page.Letters {
		l.Letters = append(l.Letters, Letter{LetterID{machine, letter.Number}, letter.Queued, letter.Letter})
	}
	l.More = page.More
}

// LetterChoice is either all of a topology's dead letters or some.
type LetterChoice struct {
	All bool       `json:"all,omitempty"`
	IDs []LetterID `json:"ids,omitempty"`
}

// On gives the query for one machine. Unless All is set, one without Numbers must not be run.
func (c LetterChoice) On(machine string) (query store.LetterQuery) {
	for _, id := range c.IDs {
		if id.Machine == machine {
			query.Numbers = append(query.Numbers, id.Number)
		}
	}
	return query
}

// LettersDone is the outcome of a replay or a purge of dead letters.
type LettersDone struct {
	Done int `json:"done"`
	// Kept counts those that could not be replayed, and Refusals explains the first few.
	Kept     int                 `json:"kept,omitempty"`
	Refusals map[LetterID]string `json:"refusals,omitempty"`
	// Gaps says which machines' letters were out of reach, and why.
	Gaps []string `json:"gaps,omitempty"`
}

// Add counts in the replay of one store.
func (d *LettersDone) Add(machine string, replayed store.Replayed) {
	d.Done, d.Kept = d.Done+replayed.Sent, d.Kept+replayed.Kept
	for number, why := range replayed.Refusals {
		if d.Refusals == nil {
			d.Refusals = map[LetterID]string{}
		}
		d.Refusals[LetterID{machine, number}] = why
	}
}

// Purged is the outcome of a purge. Gaps says what could not be deleted yet; no topology will use it.
type Purged struct {
	Gaps []string `json:"gaps,omitempty"`
}

// State returns committed keys of a bolt, as a [store.StateEntry] a line. The caller closes it.
func (c *Client) State(ctx context.Context, name string, query store.StateQuery) (io.ReadCloser, error) {
	values := url.Values{"bolt": {query.Bolt}, "after": {query.After}, "limit": {strconv.Itoa(query.Limit)}}
	if query.Key != nil {
		values.Set("key", *query.Key)
	}
	return c.do(ctx, call{method: http.MethodGet, target: topologyPath(name) + "/state?" + values.Encode(), slow: true})
}

// Letters returns the page after a letter, or the first if its id is zero. A limit of zero is as many as fit,
// and no total.
func (c *Client) Letters(ctx context.Context, name string, after LetterID, limit int) (Letters, error) {
	values := url.Values{"limit": {strconv.Itoa(limit)}}
	if after.Number != 0 {
		values.Set("after", after.String())
	}
	return fetch[Letters](ctx, c, call{method: http.MethodGet, target: topologyPath(name) + "/dead-letters?" + values.Encode(), slow: true})
}

// ReplayLetters sends dead letters through the running topology again, and removes those that it has taken.
func (c *Client) ReplayLetters(ctx context.Context, name string, choice LetterChoice) (LettersDone, error) {
	return c.changeLetters(ctx, topologyPath(name)+"/dead-letters/replay", choice)
}

// PurgeLetters deletes dead letters.
func (c *Client) PurgeLetters(ctx context.Context, name string, choice LetterChoice) (LettersDone, error) {
	return c.changeLetters(ctx, topologyPath(name)+"/dead-letters/purge", choice)
}

func (c *Client) changeLetters(ctx context.Context, target string, choice LetterChoice) (LettersDone, error) {
	return fetch[LettersDone](ctx, c, call{method: http.MethodPost, target: target, slow: true, value: choice})
}

// Purge deletes the state, positions, spools and dead letters of a topology that has been killed.
func (c *Client) Purge(ctx context.Context, name string) (Purged, error) {
	return fetch[Purged](ctx, c, call{method: http.MethodDelete, target: topologyPath(name) + "/store", slow: true})
}
