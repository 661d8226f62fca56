package meter

import (
	"sync"
	"time"
)

// Usage is what some processes have used: seconds of CPU, and resident bytes now.
type Usage struct {
	CPU    float64
	Memory int64
}

// Groups is the usage of each process group on the machine.
type Groups map[int]Usage

func (g Groups) add(group int, cpu float64, memory int64) {
	g[group] = Usage{g[group].CPU + cpu, g[group].Memory + memory}
}

// Children follows the process groups of one task. It is a process.Watcher.
type Children struct {
	mu     sync.Mutex
	live   map[int]float64 // the CPU of each when it was last seen
	aborts map[int]func(why error)
	// ended is the CPU of those that have gone.
	ended float64
}

// Started notes a new group.
func (c *Children) Started(pid int, abort func(why error)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live == nil {
		c.live, c.aborts = map[int]float64{}, map[int]func(error){}
	}
	c.live[pid], c.aborts[pid] = 0, abort
}

// Ended notes the end of a group. cpu leaves out members that its leader never waited for.
func (c *Children) Ended(pid int, cpu time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended += max(cpu.Seconds(), c.live[pid])
	delete(c.live, pid)
	delete(c.aborts, pid)
}

// Usage returns the task's part of a scan. Its CPU never falls.
func (c *Children) Usage(scan Groups) Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	sum := Usage{CPU: c.ended}
	for pid, seen := range c.live {
		c.live[pid] = max(seen, scan[pid].CPU)
		sum.CPU += c.live[pid]
		sum.Memory += scan[pid].Memory
	}
	return sum
}
