package main

import (
	"fmt"
	"slices"
	"time"

	"rainband/tests/proctree"
	"rainband/tests/testkit"
)

// Daemons are left alone for a while, and then watched for some windows.
const (
	idleSettling = 8 * time.Second
	idleWindow   = 4 * time.Second
	idleWindows  = 3
)

func benchIdle(b *bench) {
	ourMemory, ourCPU := b.idle("Rainband", func(t *trial) []*testkit.Process {
		c := testkit.StartCluster(t, 1)
		return []*testkit.Process{c.Nimbus.Process, c.Supervisors[0].Process}
	})
	stormMemory, stormCPU := b.idle("Apache Storm", func(t *trial) []*testkit.Process {
		s := startStorm(t)
		return []*testkit.Process{s.nimbus, s.supervisor}
	})
	b.report.table(ourMemory, stormMemory, ourCPU, stormCPU)
	b.report.atLeast("Storm's idle memory against Rainband's", stormMemory.over(ourMemory), 10)
	b.report.atMost("Idle daemons' CPU", ourCPU, 1)
}

func (b *bench) idle(name string, start func(*trial) []*testkit.Process) (memory, cpu figure) {
	memory, cpu = figure{name: name + ", memory", unit: megabytes}, figure{name: name + ", CPU", unit: percentOfCore}
	fmt.Fprintf(b.progress, "%s, idle\n", name)
	memory.err = b.try(func(t *trial) {
		daemons := start(t)
		time.Sleep(idleSettling)
		var pids []int
		for _, daemon := range daemons {
			pids = append(pids, daemon.PID())
			for _, child := range daemon.Descendants() {
				pids = append(pids, child.PID)
			}
		}
		for range idleWindows {
			before, started := computed(t, pids), time.Now()
			time.Sleep(idleWindow)
			cpu.samples = append(cpu.samples, 100*(computed(t, pids)-before).Seconds()/time.Since(started).Seconds())
			memory.samples = append(memory.samples, resident(t, pids...))
		}
	})
	cpu.err = memory.err
	return memory, cpu
}

// computed adds up the CPU time of processes, and fails if one has ended.
func computed(t *trial, pids []int) (total time.Duration) {
	for _, pid := range pids {
		used, err := cpuTime(pid)
		t.check(err)
		total += used
	}
	return total
}

// resident adds up the resident memory of processes, in MB.
func resident(t *trial, pids ...int) (total float64) {
	all, err := proctree.List()
	t.check(err)
	for _, process := range all {
		if slices.Contains(pids, process.PID) {
			total += float64(process.Resident) / 1e6
		}
	}
	return total
}
