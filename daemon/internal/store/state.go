package store

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

// StateQuery picks keys of a bolt's state. A key is written as JSON, or as a string without its quotes.
type StateQuery struct {
	Bolt string `json:"bolt"`
	// Key, if set, picks that key alone. Otherwise After and Limit, if set, pick a page.
	Key   *string `json:"key,omitempty"`
	After string  `json:"after,omitempty"`
	Limit int     `json:"limit,omitempty"`
	// Dropped is the bolt's number in [History.Dropped].
	Dropped int64 `json:"dropped,omitempty"`
}

// StateEntry is one key of a bolt's state.
type StateEntry struct {
	Key     json.RawMessage `json:"key"`
	Value   json.RawMessage `json:"value"`
	Written time.Time       `json:"written"`
}

// NoStateError explains that a bolt is not among those that have state.
func NoStateError(topology, bolt string, others []string) error {
	if len(others) == 0 {
		return fmt.Errorf("no bolt of %s has saved state", topology)
	}
	return fmt.Errorf("%s has no bolt %.80q with saved state; those with some are: %s", topology, bolt, strings.Join(others, ", "))
}

// Names lists the topologies that have used the store.
func (db *DB) Names(ctx context.Context) ([]string, error) {
	return db.texts(ctx, `SELECT name FROM rainband_topologies ORDER BY name`)
}

// Bolts lists the bolts of a topology that have saved something.
func (db *DB) Bolts(ctx context.Context, topology string) ([]string, error) {
	return db.texts(ctx, `SELECT name FROM rainband_bolts WHERE topology = ? ORDER BY name`, topology)
}

func (db *DB) texts(ctx context.Context, query string, args ...any) (texts []string, err error) {
	var text string
	err = db.read(ctx, func(t *tx) { t.each(query, args, list(&text), func() { texts = append(texts, text) }) })
	return texts, err
}

// State returns the keys of one commit, in the order of their text, as a [StateEntry] a line. They are in
// a nameless temporary file, so that a slow reader holds neither the store nor memory. The caller closes it.
func (db *DB) State(ctx context.Context, topology string, query StateQuery) (*os.File, error) {
	file, err := os.CreateTemp("", "rainband-state-")
	if err != nil {
		return nil, err
	}
	buffer := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	err = errors.Join(os.Remove(file.Name()), db.read(ctx, func(t *tx) {
		t.eachOfState(topology, query, func(entry checkpoint.Entry) {
			t.fail(encoder.Encode(StateEntry{json.RawMessage(entry.Key), entry.Value, entry.Written.UTC()}))
		})
	}), buffer.Flush())
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (t *tx) eachOfState(topology string, query StateQuery, visit func(checkpoint.Entry)) {
	if t.pendingDrops(topology, map[string]int64{query.Bolt: query.Dropped})[query.Bolt] != 0 {
		return
	}
	id := boltID(topology, query.Bolt)
	if query.Key != nil {
		found := false
		for _, key := range readings(*query.Key) {
			if !found {
				t.eachEntry(`AND slot = ?`, list(id, slot(checkpoint.StateSpace, key)), func(entry checkpoint.Entry) {
					found = true
					visit(entry)
				})
			}
		}
		return
	}
	after, limit := "", int64(math.MaxInt64)
	if query.After != "" {
		after = readings(query.After)[0]
	}
	if query.Limit > 0 {
		limit = int64(query.Limit)
	}
	t.eachEntry(`AND slot > ? AND slot < ? ORDER BY slot LIMIT ?`,
		list(id, slot(checkpoint.StateSpace, after), slot(checkpoint.StateSpace+1, ""), limit), visit)
}

// readings gives the canonical keys that a text may stand for, the likeliest first.
func readings(text string) (keys []string) {
	var value json.RawMessage
	if json.Unmarshal([]byte(text), &value) == nil {
		keys = append(keys, string(component.Canonical(value)))
	}
	quoted, _ := json.Marshal(text) // Every string has a JSON form.
	return append(keys, string(component.Canonical(quoted)))
}
