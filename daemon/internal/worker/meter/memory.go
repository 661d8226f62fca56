package meter

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// A scan costs more the more processes the machine has, so the pause after one is scanShare times what it took.
const (
	minScanPause = 100 * time.Millisecond
	maxScanPause = time.Second
	scanShare    = 50
)

// latest is the scan that all limits in this process share.
var latest struct {
	sync.Mutex
	groups Groups
	err    error
	stale  time.Time
}

func recentScan() (_ Groups, stale time.Time, _ error) {
	latest.Lock()
	defer latest.Unlock()
	if began := time.Now(); !began.Before(latest.stale) {
		latest.groups, latest.err = Scan()
		latest.stale = time.Now().Add(min(max(scanShare*time.Since(began), minScanPause), maxScanPause))
	}
	return latest.groups, latest.stale, latest.err
}

// KillIfOver kills the task's processes if they hold more than limit bytes, and returns when to call it again.
func (c *Children) KillIfOver(limit int64, explain func(held int64) error) (again time.Time, _ error) {
	scan, again, err := recentScan()
	var held int64
	measured := map[int]func(error){} // not those that have started since
	c.mu.Lock()
	for group, abort := range c.aborts {
		if usage, seen := scan[group]; seen {
			held, measured[group] = held+usage.Memory, abort
		}
	}
	c.mu.Unlock()
	if held > limit {
		held = unshared(slices.Collect(maps.Keys(measured)), held)
	}
	if held > limit {
		for _, abort := range measured {
			abort(explain(held))
		}
	}
	return again, err
}
