package redis

import (
	"context"
	_ "embed" // for the script
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/redis/go-redis/v9"

	"rainband/daemon/internal/connector/remote"
	"rainband/multilang/component"
)

const (
	// rowsPerScript keeps the server, which runs nothing else meanwhile, from being held for long.
	rowsPerScript = 2048
	ledgerPrefix  = "rainband:published:"
	// briefLedgerSeconds is how long a ledger outlives a task that was killed, if no other will need it.
	briefLedgerSeconds = 24 * 60 * 60
)

//go:embed apply.lua
var applySource string

// writer is a [remote.Destination]. It writes a job in parts, each by a script that also records the
// part in a ledger, so that no retry adds an entry or a count twice.
type writer struct {
	with        component.Options
	server      *server
	apply       *redis.Script
	exactlyOnce bool
	ledger      string
}

func (w *writer) Open(ctx context.Context, task *component.Task, _ component.Reporter) (err error) {
	w.exactlyOnce, w.apply = task.ExactlyOnce, redis.NewScript(applySource)
	if w.server, err = connect(ctx, task, w.with); err != nil {
		return err
	}
	if err = w.checkAccess(ctx); err != nil {
		w.server.disconnect()
	}
	return w.server.explain(err)
}

// checkAccess finds what would fail every tuple: no right to run scripts, or a fixed key of another type.
func (w *writer) checkAccess(ctx context.Context) error {
	if err := w.server.Eval(ctx, "return 1", []string{ledgerPrefix}).Err(); err != nil {
		return fmt.Errorf("it must run scripts on the keys %s*: %w", ledgerPrefix, err)
	}
	kind := kindOf(w.with)
	key, wanted := w.with.Text(kind), kind
	if len(parseTemplate(key).names) > 0 {
		return nil
	}
	if w.with.Text("field") != "" {
		wanted = hash
	} else if kind == counter {
		wanted = "string"
	}
	// A user who may not ask still hears of a wrong type from each write.
	if found, err := w.server.Type(ctx, key).Result(); err == nil && found != "none" && found != wanted {
		return fmt.Errorf("the key %s holds a %s, not a %s", key, found, wanted)
	}
	return nil
}

func (w *writer) Write(ctx context.Context, job *remote.Job) error {
	w.ledger = ledgerPrefix + job.Writer
	part := 0
	for _, run := range job.Runs {
		command := newCommand(w.with, run.Fields)
		for rows := range slices.Chunk(run.Rows, rowsPerScript) {
			part++
			if err := w.writePart(ctx, job, fmt.Sprintf("%020d%010d", job.Sequence, part), command, rows); err != nil {
				return w.server.explain(err)
			}
		}
	}
	return nil
}

// writePart takes a mark that sorts, as text, after that of every earlier part.
func (w *writer) writePart(ctx context.Context, job *remote.Job, mark string, c *command, rows []remote.Row) error {
	life := briefLedgerSeconds
	if w.exactlyOnce {
		life = 0
	}
	keys, sent := append(make([]string, 0, 1+len(rows)), w.ledger), make([]remote.Row, 0, len(rows))
	args := slices.Grow(append([]any{mark, life, c.name, len(c.fixed)}, c.fixed...), 2*len(c.fields)*len(rows))
	for _, row := range rows {
		if key, longer, flaw := c.build(args, row.Tuple); flaw == nil {
			keys, args, sent = append(keys, key), longer, append(sent, row)
		} else if err := job.Reject(row, flaw); err != nil {
			return err
		}
	}
	if len(sent) == 0 {
		return nil
	}
	answer, err := w.apply.Run(ctx, w.server, keys, args...).Text()
	if err != nil {
		return err
	}
	var refused map[int]string
	if err := json.Unmarshal([]byte(answer), &refused); err != nil {
		return remote.Lasting("the key %s is damaged: %w", w.ledger, err)
	}
	for _, i := range slices.Sorted(maps.Keys(refused)) {
		if err := job.Reject(sent[i], fmt.Errorf("the key %q refuses %s: %s", keys[1+i], c.name, refused[i])); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) Close(ctx context.Context) {
	if !w.exactlyOnce && w.ledger != "" {
		w.server.Del(ctx, w.ledger) // If this fails, the key expires.
	}
	w.server.disconnect()
}
