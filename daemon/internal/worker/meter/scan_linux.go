package meter

import (
	"slices"

	"github.com/prometheus/procfs"
)

// ticksPerSecond is the unit of times in /proc on every architecture that Go supports.
const ticksPerSecond = 100

// Scan reads the usage of every process group.
func Scan() (Groups, error) {
	processes, err := procfs.AllProcs()
	groups := Groups{}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil { // otherwise it has just ended
			groups.add(stat.PGRP, stat.CPUTime()+float64(stat.CUTime+stat.CSTime)/ticksPerSecond, int64(stat.ResidentMemory()))
		}
	}
	return groups, err
}

// unshared measures some groups again. Their resident sizes count a page once for each process that has it, which
// makes a forked pool look many times its size. This costs more, and divides each page among its holders.
func unshared(groups []int, resident int64) (held int64) {
	processes, err := procfs.AllProcs()
	if err != nil {
		return resident
	}
	for _, process := range processes {
		if stat, err := process.Stat(); err == nil && slices.Contains(groups, stat.PGRP) {
			size := int64(stat.ResidentMemory())
			if pages, err := process.ProcSMapsRollup(); err == nil {
				size = int64(pages.Pss)
			}
			held += size
		}
	}
	return held
}
