package checkpoint

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/worker/grouping"
)

// commit saves parts together, unless they change nothing.
func (k *Keeper) commit(ctx context.Context, parts map[int]*Part, complete bool) error {
	commit := &Commit{Sequence: k.saved.Sequence + 1, Complete: complete, Entries: map[string][]Entry{}}
	for _, task := range slices.Sorted(maps.Keys(parts)) {
		part := parts[task]
		row := part.Task
		commit.Tasks = append(commit.Tasks, k.changedRows(row)...)
		if len(part.Entries) > 0 {
			commit.Entries[row.Component] = append(commit.Entries[row.Component], part.Entries...)
		}
		if len(part.Output) > 0 {
			commit.Outputs = append(commit.Outputs, Output{row.Component, row.Index, commit.Sequence, part.Output})
		}
		commit.Published = append(commit.Published, part.Published...)
		commit.Letters = append(commit.Letters, part.Letters...)
	}
	changes := len(commit.Tasks) + len(commit.Entries) + len(commit.Outputs) + len(commit.Published) + len(commit.Letters)
	if changes == 0 && complete == k.saved.Complete {
		return nil
	}
	if err := k.persist(ctx, func() error { return k.Store.Commit(ctx, commit) }); err != nil {
		return err
	}
	k.saved.Sequence, k.saved.Complete = commit.Sequence, complete
	return nil
}

// changedRows records a task's row, and returns the rows to write because of it. The positions saved
// under one task count are replaced only by a full set under another.
func (k *Keeper) changedRows(row Task) []Task {
	rows := k.rows[row.Component]
	for _, old := range rows {
		if old.Count == row.Count {
			break
		}
		gathered := k.rescaled[row.Component]
		if gathered[row.Index] = row; len(gathered) < row.Count && old.Position != nil {
			return nil
		}
		k.rows[row.Component] = gathered
		return slices.Collect(maps.Values(gathered))
	}
	if old := rows[row.Index]; bytes.Equal(old.Position, row.Position) && old.Volatile == row.Volatile {
		return nil
	}
	rows[row.Index] = row
	return []Task{row}
}

// restore sends some tasks of one component what they start from.
func (k *Keeper) restore(ctx context.Context, spec *topology.Component, tasks []int) error {
	var entries map[int][]Entry
	if spec.Stateful() {
		err := k.persist(ctx, func() error {
			entries = map[int][]Entry{}
			for _, task := range tasks {
				entries[task-spec.FirstTask] = nil
			}
			return k.Store.Load(ctx, spec.ID, func(entry Entry) { deal(entry, spec, entries) })
		})
		if err != nil {
			return err
		}
	}
	rows := slices.Collect(maps.Values(k.rows[spec.ID]))
	for _, task := range tasks {
		index := task - spec.FirstTask
		restore := &Restore{StoreID: k.saved.ID, Tasks: rows, Entries: entries[index]}
		for _, output := range k.saved.Outputs {
			if output.Component == spec.ID && output.Index%spec.Tasks == index {
				restore.Outputs = append(restore.Outputs, output)
			}
		}
		k.Notify(task, Notice{Restore: restore})
	}
	return nil
}

// deal adds an entry to the list of its task, if that task is among those wanted.
func deal(entry Entry, spec *topology.Component, wanted map[int][]Entry) {
	if entry.Shared {
		for index := range wanted {
			wanted[index] = append(wanted[index], entry)
		}
		return
	}
	index := Owner(spec, entry.Space, entry.Hash)
	if list, isWanted := wanted[index]; isWanted {
		wanted[index] = append(list, entry)
	}
}

// Owner returns the index of the task of a bolt that an entry belongs to.
func Owner(spec *topology.Component, space Space, hash uint64) int {
	if !spec.Keyed() && (space == StateSpace || spec.Global()) {
		return 0
	}
	return grouping.Owner(hash, spec.Tasks)
}
