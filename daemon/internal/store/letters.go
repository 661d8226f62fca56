package store

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"rainband/daemon/internal/deadletter"
	"rainband/multilang/component"
)

// Letter is a dead letter in the store. A topology's letters are numbered from 1, and no number is used twice.
type Letter struct {
	Number int64 `json:"number"`
	deadletter.Letter
}

// AddLetters returns once the letters are durable.
func (db *DB) AddLetters(ctx context.Context, topology string, letters []deadletter.Letter) error {
	return db.write(ctx, func(t *tx) {
		t.lockTopology(topology)
		t.addLetters(topology, letters)
	})
}

func (t *tx) addLetters(topology string, letters []deadletter.Letter) {
	if len(letters) == 0 {
		return
	}
	encoded := make([]bytes.Buffer, len(letters))
	for i, letter := range letters {
		encoder := json.NewEncoder(&encoded[i])
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(letter); err != nil {
			t.fail(component.FatalError{Err: fmt.Errorf("cannot keep a dead letter of %s: %w", letter.Component, err)})
		}
	}
	var last int64
	t.one(`UPDATE rainband_topologies SET last_letter = last_letter + ? WHERE name = ? RETURNING last_letter`,
		list(len(letters), topology), &last)
	first := last - int64(len(letters)) + 1
	t.execBulk(bulk{head: `INSERT INTO rainband_letters VALUES `, row: `(?,?,?)`}, nil, len(letters),
		func(i int) int { return encoded[i].Len() },
		func(args []any, i int) []any { return append(args, topology, first+int64(i), encoded[i].Bytes()) })
}
