package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

// usage follows the CPU time and memory of some processes and all their descendants. It reads /proc, since ps at this
// pace would take a good part of a core from the contestant.
type usage struct {
	// member tells, of each process seen so far, whether it is followed. cpu is its CPU seconds when last seen.
	member  map[int]bool
	cpu     map[int]float64
	samples []usageSample
	// stop must be called before the samples are read.
	stop func()
}

type usageSample struct {
	at             time.Time
	cpu, megabytes float64
}

func watchUsage(t *trial, roots ...int) *usage {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		t.Fatal("the benchmarks against peers need Linux's /proc")
	}
	u := &usage{member: map[int]bool{}, cpu: map[int]float64{}, samples: []usageSample{{at: time.Now()}}}
	for _, pid := range roots {
		u.member[pid] = true
	}
	stop := make(chan struct{})
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for tick := time.Tick(25 * time.Millisecond); ; {
			select {
			case <-tick:
				u.sample()
			case <-stop:
				u.sample()
				return
			}
		}
	})
	u.stop = sync.OnceFunc(func() { close(stop); sampler.Wait() })
	t.Cleanup(u.stop)
	return u
}

func (u *usage) sample() {
	s := usageSample{at: time.Now()}
	entries, _ := os.ReadDir("/proc") // watchUsage has seen that it is there.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if member, seen := u.member[pid]; err != nil || seen && !member {
			continue
		}
		stat, err := readStat(pid)
		if err != nil {
			continue // It has just ended.
		}
		// A child that is listed before its parent waits for the next sample.
		if inherited, seen := u.member[stat.parent]; !u.member[pid] && (seen || stat.parent == 0) {
			u.member[pid] = inherited
		}
		if u.member[pid] {
			u.cpu[pid] = stat.cpu.Seconds()
			s.megabytes += float64(stat.pages*os.Getpagesize()) / 1e6
		}
	}
	for _, seconds := range u.cpu {
		s.cpu += seconds
	}
	u.samples = append(u.samples, s)
}

// cpuAt returns the CPU seconds used up to a moment, interpolated between two samples.
func (u *usage) cpuAt(moment time.Time) float64 {
	before := u.samples[0]
	if !moment.After(before.at) {
		return 0
	}
	for _, after := range u.samples[1:] {
		if after.at.After(moment) {
			return before.cpu + (after.cpu-before.cpu)*float64(moment.Sub(before.at))/float64(after.at.Sub(before.at))
		}
		before = after
	}
	return before.cpu
}

func (u *usage) peakMegabytes() (peak float64) {
	for _, s := range u.samples {
		peak = max(peak, s.megabytes)
	}
	return peak
}

type procStat struct {
	parent, pages int
	cpu           time.Duration
}

func readStat(pid int) (procStat, error) {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return procStat{}, err
	}
	// The program's name may hold anything, so fields are counted from its closing bracket.
	fields := strings.Fields(string(content[strings.LastIndexByte(string(content), ')')+1:]))
	var stat procStat
	var user, system int64
	_, err = fmt.Sscan(strings.Join([]string{fields[1], fields[11], fields[12], fields[21]}, " "), &stat.parent, &user, &system, &stat.pages)
	stat.cpu = time.Duration(user+system) * time.Second / 100
	return stat, err
}
