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

// Excess returns the bytes that the task's processes hold if that is over limit, or else 0, and when to ask again.
func (c *Children) Excess(limit int64) (held int64, again time.Time, err error) {
	scan, again, err := recentScan()
	if held = c.Usage(scan).Memory; held > limit {
		c.mu.Lock()
		groups := slices.Collect(maps.Keys(c.live))
		c.mu.Unlock()
		held = unshared(groups, held)
	}
	if held <= limit {
		held = 0
	}
	return held, again, err
}
