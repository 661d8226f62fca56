package spool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"rainband/multilang/component"
	"rainband/multilang/formats"
)

// checkOrphans refuses to start with fewer tasks while one that is gone has records left in its spool.
// The data folders of a component's tasks lie side by side, named by index.
func checkOrphans(ctx context.Context, task *component.Task) error {
	for index := task.Count; task.Index == 0 && index < len(task.Positions); index++ {
		var saved position
		if formats.SpoolPosition.ReadPosition(task.Positions[index], &saved) != nil || !saved.Valid() || saved.Ended != "" {
			continue
		}
		dir := filepath.Join(filepath.Dir(task.DataDir), strconv.Itoa(index), "spool")
		if _, err := os.Stat(dir); err != nil {
			task.Log.Warn(fmt.Sprintf("the spool of its former task %d is not on this machine, so any records that wait there are not read", index))
			continue
		}
		orphan, err := openSpool(ctx, dir)
		if err != nil {
			return spoolFault(err)
		}
		left := orphan.end - max(saved.Next, orphan.committed)
		if err = orphan.close(); left > 0 {
			return component.FatalError{Err: errors.Join(err, fmt.Errorf(
				"it had %d tasks, and with %d the %d records in %s would never be read; keep the tasks, or delete that folder",
				len(task.Positions), task.Count, left, dir))}
		}
	}
	return nil
}
