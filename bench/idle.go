package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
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

// footprint is what idle daemons take. share is their memory with each shared page divided among its users.
type footprint struct{ resident, share, cpu figure }

func benchIdle(b *bench) {
	ours := b.idle("Rainband", func(t *trial) []*testkit.Process {
		c := testkit.StartCluster(t, 1)
		return []*testkit.Process{c.Nimbus.Process, c.Supervisors[0].Process}
	})
	storms := b.idle("Apache Storm", func(t *trial) []*testkit.Process {
		s := startStorm(t, "")
		return []*testkit.Process{s.nimbus, s.supervisor}
	})
	figures := []figure{ours.resident, storms.resident}
	b.report.atLeast("Storm's idle memory against Rainband's, by RSS", storms.resident.over(ours.resident), 10)
	if hasPSS {
		figures = append(figures, ours.share, storms.share)
		b.report.atLeast("Storm's idle memory against Rainband's, by PSS", storms.share.over(ours.share), 10)
	}
	b.report.table(append(figures, ours.cpu, storms.cpu)...)
	b.report.atMost("Idle daemons' CPU", ours.cpu, 1)
}

func (b *bench) idle(name string, start func(*trial) []*testkit.Process) footprint {
	fmt.Fprintf(b.progress, "%s, idle\n", name)
	var rss, pss, cpu []float64
	err := b.try(func(t *trial) {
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
			cpu = append(cpu, 100*(computed(t, pids)-before).Seconds()/time.Since(started).Seconds())
			rss = append(rss, resident(t, pids...))
			if hasPSS {
				pss = append(pss, proportional(t, pids))
			}
		}
	})
	return footprint{
		resident: figure{name + ", RSS", megabytes, rss, err},
		share:    figure{name + ", PSS", megabytes, pss, err},
		cpu:      figure{name + ", CPU", percentOfCore, cpu, err},
	}
}

const hasPSS = runtime.GOOS == "linux"

// proportional adds up the proportional set sizes of processes, in MB.
func proportional(t *trial, pids []int) (total float64) {
	for _, pid := range pids {
		summary, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		t.check(err)
		kib, err := strconv.ParseFloat(find(`Pss:\s+(\d+) kB`, string(summary)), 64)
		t.check(err)
		total += kib * 1024 / 1e6
	}
	return total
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
