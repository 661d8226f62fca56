package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"

	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

// History is what was decided about a topology's data, perhaps while the store was out of reach.
type History struct {
	// Exists says that the topology has used its store, so that one without it is the wrong one.
	Exists bool
	// Purged is a rank. Whatever was saved under a lower one is deleted.
	Purged int64
	// Dropped numbers, by component, the last time that its state or position was to be dropped. Each drop
	// happens once.
	Dropped map[string]int64
	// Started is closed once the topology runs. Until then what is dropped is only hidden, and nothing is
	// committed, so a version that does not start leaves the data as it was. It is needed with Dropped.
	Started <-chan struct{}
}

// catchUp applies the history as a keeper begins.
func (k *keeper) catchUp(t *tx) {
	var rank, epoch int64
	t.one(`SELECT rank, epoch FROM rainband_topologies WHERE name = ?`, list(k.topology), &rank, &epoch)
	if epoch == 0 && k.history.Exists {
		t.fail(component.FatalError{Err: fmt.Errorf("%s has none of what %s has saved; bring that back, "+
			"or start afresh after `rainband kill --purge %[2]s`", k.db.name, k.topology)})
	}
	if rank < k.history.Purged {
		t.purge(k.topology, k.history.Purged)
	}
	k.hidden = t.pendingDrops(k.topology, k.history.Dropped)
}

func (t *tx) pendingDrops(topology string, dropped map[string]int64) map[string]int64 {
	pending := maps.Clone(dropped)
	var id string
	var done int64
	t.each(`SELECT component, number FROM rainband_drops WHERE topology = ?`, list(topology), list(&id, &done), func() {
		if done >= pending[id] {
			delete(pending, id)
		}
	})
	return pending
}

func (k *keeper) hide(saved *checkpoint.Saved) {
	saved.Complete = saved.Complete && len(k.hidden) == 0
	saved.Tasks = slices.DeleteFunc(saved.Tasks, func(task checkpoint.Task) bool { return k.hidden[task.Component] != 0 })
}

// deleteHidden leaves outputs alone: they were committed, and so are still owed.
func (k *keeper) deleteHidden(ctx context.Context) error {
	if len(k.hidden) == 0 {
		return nil
	}
	select {
	case <-k.history.Started:
	case <-ctx.Done():
		return ctx.Err()
	}
	err := k.db.write(ctx, func(t *tx) {
		k.lockOwn(t)
		t.exec(`UPDATE rainband_topologies SET complete = FALSE WHERE name = ?`, k.topology)
		for id, number := range k.hidden {
			t.deleteBolt(boltID(k.topology, id))
			t.exec(`DELETE FROM rainband_tasks WHERE topology = ? AND component = ?`, k.topology, id)
			t.exec(`INSERT INTO rainband_drops VALUES (?, ?, ?) ON CONFLICT (topology, component) DO UPDATE SET number = excluded.number`,
				k.topology, id, number)
		}
	})
	if err == nil {
		k.hidden = nil
	}
	return err
}

// deleteBolt goes in steps, each of which is a sign of progress.
func (t *tx) deleteBolt(id int64) {
	const step = 20_000
	for end := []byte{0}; t.one(`SELECT slot FROM rainband_entries WHERE bolt = ? AND slot > ? ORDER BY slot LIMIT 1 OFFSET ?`,
		list(id, end, step), &end); {
		t.exec(`DELETE FROM rainband_entries WHERE bolt = ? AND slot <= ?`, id, end)
	}
	t.exec(`DELETE FROM rainband_entries WHERE bolt = ?`, id)
	t.exec(`DELETE FROM rainband_bolts WHERE id = ?`, id)
}

// Purge deletes all of a topology's data, unless a keeper of this rank or above has begun. Those below it
// are fenced for good.
func (db *DB) Purge(ctx context.Context, topology string, rank int64) error {
	return db.write(ctx, func(t *tx) {
		t.takeOver(topology, rank-1)
		if t.one(`SELECT rank FROM rainband_topologies WHERE name = ? AND rank < ?`, list(topology, rank), new(int64)) {
			t.purge(topology, rank)
		}
	})
}

// Forget deletes the row by which a purge of this rank fences earlier keepers. It is for when none can be left.
func (db *DB) Forget(ctx context.Context, topology string, rank int64) error {
	return db.write(ctx, func(t *tx) {
		t.exec(`DELETE FROM rainband_topologies WHERE name = ? AND rank = ? AND epoch = 0
			AND NOT EXISTS (SELECT 1 FROM rainband_letters WHERE topology = ?)`, topology, rank, topology)
	})
}

func (t *tx) purge(topology string, rank int64) {
	var id int64
	var bolts []int64
	t.each(`SELECT id FROM rainband_bolts WHERE topology = ?`, list(topology), list(&id), func() { bolts = append(bolts, id) })
	for _, id := range bolts {
		t.deleteBolt(id)
	}
	for _, table := range []string{"tasks", "outputs", "letters", "drops"} {
		t.exec(`DELETE FROM rainband_`+table+` WHERE topology = ?`, topology)
	}
	t.exec(`UPDATE rainband_topologies SET id = ?, keeper = '', rank = ?, epoch = 0, sequence = 0, complete = FALSE WHERE name = ?`,
		rand.Text(), rank, topology)
}
