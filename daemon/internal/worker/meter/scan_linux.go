package meter

import "github.com/prometheus/procfs"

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
