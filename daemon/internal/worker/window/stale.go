package window

import "fmt"

// clockName is a task's index, among a count of tasks. It stands for a share of the hashes.
type clockName struct{ index, count int }

func (n clockName) key() string { return fmt.Sprintf("clock %d/%d", n.index, n.count) }

// among returns the first and last of a count of tasks that share any of its hashes.
func (n clockName) among(count int) (first, last int) {
	return n.index * count / n.count, ((n.index+1)*count - 1) / n.count
}

// staleClocks lists the saved clocks of other task counts that no key goes by any more, and that are this task's to delete.
func (r restorer) staleClocks() (stale []clockName) {
	counts := map[int]bool{}
	for name := range r.clocks {
		counts[name.count] = true
	}
	for name := range r.clocks {
		if heir, _ := name.among(r.count); name.count == r.count || heir != r.index {
			continue
		}
		for count := range counts {
			if r.overtaken(name, count) {
				stale = append(stale, name)
				break
			}
		}
	}
	return stale
}

// overtaken reports whether the clocks of a count of tasks are past a clock, for every one of its keys. A tie counts
// only for today's tasks, whose clocks are never deleted, so that two clocks cannot each delete the other.
func (r restorer) overtaken(name clockName, count int) bool {
	old := r.clocks[name]
	first, last := name.among(count)
	for index := first; index <= last; index++ {
		later, saved := r.clocks[clockName{index, count}]
		if !saved || later.newest < old.newest || later.watermark < old.watermark || later.watermark == old.watermark && count != r.count {
			return false
		}
	}
	return true
}
