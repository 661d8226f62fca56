package store

import (
	"context"
	"crypto/rand"

	"rainband/daemon/internal/worker/checkpoint"
	"rainband/multilang/component"
)

var errFenced = component.FatalError{Err: checkpoint.ErrFenced}

// keeper is one worker's hold on a topology's data.
type keeper struct {
	db       *DB
	topology string
	rank     int64
	// token is in the topology's row for as long as no other keeper has begun.
	token string
	begun bool

	history History
	// hidden is the components whose data is dropped, and not yet deleted.
	hidden map[string]int64
}

// Topology returns a topology's part of the store, for one keeper. Begin refuses a rank below the highest
// that has begun, so a replaced worker that starts again cannot fence its successor.
func (db *DB) Topology(name string, rank int64) checkpoint.Store {
	return db.TopologyAfter(name, rank, History{})
}

// TopologyAfter is [DB.Topology] for a topology that may have had earlier lives.
func (db *DB) TopologyAfter(name string, rank int64, history History) checkpoint.Store {
	return &keeper{db: db, topology: name, rank: rank, token: rand.Text(), history: history}
}

// lockTopology makes a topology's row if need be, and holds it until the transaction ends.
func (t *tx) lockTopology(name string) {
	t.exec(`INSERT INTO rainband_topologies (name, id) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET name = excluded.name`,
		name, rand.Text())
}

// takeOver is lockTopology for one who replaces the keeper, and so does not wait for it.
func (t *tx) takeOver(name string, rank int64) {
	if t.evict != "" {
		t.exec(t.evict, name, rank)
	}
	t.lockTopology(name)
}

func (k *keeper) Begin(ctx context.Context) (*checkpoint.Saved, error) {
	saved := &checkpoint.Saved{}
	err := k.db.write(ctx, func(t *tx) {
		k.checkNotReplaced(t) // before, to evict no successor
		t.takeOver(k.topology, k.rank)
		k.checkNotReplaced(t)
		k.catchUp(t)
		t.one(`UPDATE rainband_topologies SET keeper = ?, rank = ?, epoch = epoch + 1 WHERE name = ?
			RETURNING id, epoch, sequence, complete`,
			list(k.token, k.rank, k.topology), &saved.ID, &saved.Epoch, &saved.Sequence, &saved.Complete)
		var task checkpoint.Task
		t.each(`SELECT component, task, tasks, position, volatile FROM rainband_tasks WHERE topology = ? ORDER BY component, task`,
			list(k.topology), list(&task.Component, &task.Index, &task.Count, (*[]byte)(&task.Position), &task.Volatile),
			func() { saved.Tasks = append(saved.Tasks, task) })
		var output checkpoint.Output
		t.each(`SELECT component, task, sequence, data FROM rainband_outputs WHERE topology = ? ORDER BY sequence, component, task`,
			list(k.topology), list(&output.Component, &output.Index, &output.Sequence, &output.Data),
			func() { saved.Outputs = append(saved.Outputs, output) })
	})
	if err != nil {
		return nil, err
	}
	k.begun = true
	k.hide(saved)
	return saved, nil
}

func (k *keeper) checkNotReplaced(t *tx) {
	var token string
	var rank int64
	t.one(`SELECT keeper, rank FROM rainband_topologies WHERE name = ?`, list(k.topology), &token, &rank)
	if rank > k.rank || (k.begun && token != k.token) {
		t.fail(errFenced)
	}
}

// lockOwn holds the topology's row if it is still this keeper's, and returns the sequence of the last commit.
func (k *keeper) lockOwn(t *tx) (sequence uint64) {
	if !t.one(`UPDATE rainband_topologies SET keeper = keeper WHERE name = ? AND keeper = ? RETURNING sequence`,
		list(k.topology, k.token), &sequence) {
		t.fail(errFenced)
	}
	return sequence
}

func (k *keeper) Load(ctx context.Context, bolt string, each func(checkpoint.Entry)) error {
	return k.db.read(ctx, func(t *tx) {
		if k.checkNotReplaced(t); k.hidden[bolt] == 0 {
			t.eachEntry("", list(boltID(k.topology, bolt)), each)
		}
	})
}

func (k *keeper) Commit(ctx context.Context, commit *checkpoint.Commit) error {
	if err := k.deleteHidden(ctx); err != nil {
		return err
	}
	return k.db.write(ctx, func(t *tx) {
		if k.lockOwn(t) >= commit.Sequence {
			return
		}
		t.exec(`UPDATE rainband_topologies SET sequence = ?, complete = ? WHERE name = ?`, commit.Sequence, commit.Complete, k.topology)
		k.saveTasks(t, commit.Tasks)
		for bolt, entries := range commit.Entries {
			t.saveEntries(k.topology, bolt, entries)
		}
		for _, output := range commit.Outputs {
			t.exec(`INSERT INTO rainband_outputs VALUES (?, ?, ?, ?, ?)`,
				k.topology, output.Sequence, output.Component, output.Index, output.Data)
		}
		for _, output := range commit.Published {
			t.exec(`DELETE FROM rainband_outputs WHERE topology = ? AND sequence = ? AND component = ? AND task = ?`,
				k.topology, output.Sequence, output.Component, output.Index)
		}
		t.addLetters(k.topology, commit.Letters)
	})
}

func (k *keeper) saveTasks(t *tx, tasks []checkpoint.Task) {
	counts := map[string]int{}
	for _, task := range tasks {
		counts[task.Component] = task.Count
	}
	for id, count := range counts {
		t.exec(`DELETE FROM rainband_tasks WHERE topology = ? AND component = ? AND tasks <> ?`, k.topology, id, count)
	}
	upsert := bulk{`INSERT INTO rainband_tasks VALUES `, `(?,?,?,?,?,?)`,
		` ON CONFLICT (topology, component, task) DO UPDATE SET position = excluded.position, volatile = excluded.volatile`}
	t.execBulk(upsert, nil, len(tasks), func(i int) int { return len(tasks[i].Position) }, func(args []any, i int) []any {
		task := tasks[i]
		return append(args, k.topology, task.Component, task.Index, task.Count, orNull(task.Position), task.Volatile)
	})
}

func orNull(bytes []byte) any {
	if len(bytes) == 0 {
		return nil
	}
	return bytes
}
