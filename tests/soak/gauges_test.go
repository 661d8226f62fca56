//go:build linux

package soak

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rainband/tests/proctree"
)

const mebibyte = 1 << 20

// gauge is one resource of one process or machine.
type gauge struct {
	owner string
	resource
}

// history has the samples of each gauge.
type history struct {
	values map[gauge][]point
	rounds int
	// progress is how many records had arrived at the latest round.
	progress int
}

type point struct {
	progress int
	value    float64
}

func (h *history) add(owner string, of resource, value float64) {
	if h.values == nil {
		h.values = map[gauge][]point{}
	}
	h.values[gauge{owner, of}] = append(h.values[gauge{owner, of}], point{h.progress, value})
}

// sample reads every gauge once.
func (h *history) sample(r *rig, progress int) {
	r.t.Helper()
	h.rounds, h.progress = h.rounds+1, progress
	h.add("ZooKeeper", nodes, float64(r.zooKeeperNodes()))
	for _, d := range r.daemons {
		h.sampleMetrics(d, r.metrics(d))
		var bytes, spare int64
		for name, size := range files(d.Machine.Home) {
			bytes, spare = bytes+size, spare+spareIn(d.Machine.Home+name, size)
		}
		h.add(d.name+"'s machine", disk, float64(bytes-spare)/mebibyte)
		h.add(d.name+"'s machine", storeSpare, float64(spare)/mebibyte)
		family := d.Family()
		h.add(d.name+"'s machine", processes, float64(len(family)))
		for _, member := range family {
			h.sampleProcess(describe(member), member.PID)
		}
		h.sampleProcess(d.name, d.PID())
	}
}

// spareIn returns the part of a file that SQLite writes over again: its log, or a database's free pages.
// It stays at the size of the largest checkpoint so far, which creeps up however steady the load.
func spareIn(path string, size int64) int64 {
	if strings.HasSuffix(path, "/store.db-wal") {
		return size
	}
	if filepath.Base(path) != "store.db" {
		return 0
	}
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	const pageSizeAt, freePagesAt = 16, 36
	var header [freePagesAt + 4]byte
	_, _ = file.ReadAt(header[:], 0) // a new database is empty
	return int64(binary.BigEndian.Uint16(header[pageSizeAt:])) * int64(binary.BigEndian.Uint32(header[freePagesAt:]))
}

// ownMemory leaves out mapped files, which the system reads in and drops as it likes.
var ownMemory = regexp.MustCompile(`(?m)^(?:RssAnon|RssShmem|VmSwap):\s*(\d+) kB`)

func (h *history) sampleProcess(name string, pid int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return // It has just ended.
	}
	var kibibytes float64
	for _, match := range ownMemory.FindAllSubmatch(status, -1) {
		part, _ := strconv.ParseFloat(string(match[1]), 64)
		kibibytes += part
	}
	h.add(name, memory, kibibytes/1024)
	h.add(name, openFiles, float64(len(descriptors(pid))))
}

var workerSeries = regexp.MustCompile(`^rainband_worker_(goroutines|heap_bytes)\{port="(\d+)",topology="(.*)"\}$`)

func (h *history) sampleMetrics(d daemon, metrics map[string]float64) {
	h.add(d.name, goroutines, metrics["go_goroutines"])
	h.add(d.name, series, float64(len(metrics)))
	for id, value := range metrics {
		if match := workerSeries.FindStringSubmatch(id); match == nil {
			continue
		} else if name := fmt.Sprintf("%s: worker on port %s", match[3], match[2]); match[1] == "goroutines" {
			h.add(name, goroutines, value)
		} else {
			h.add(name, heap, value/mebibyte)
		}
	}
}

// describe names a process by its topology, if it runs in a bundle, and by its command.
func describe(process proctree.Info) string {
	words := slices.DeleteFunc(strings.Fields(process.Command), func(word string) bool { return strings.HasPrefix(word, "--") })
	name := fmt.Sprintf("%s %s (%d)", filepath.Base(words[0]), strings.Join(words[1:min(2, len(words))], ""), process.PID)
	if dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", process.PID)); strings.Contains(dir, "/stormdist/") {
		return filepath.Base(filepath.Dir(dir)) + ": " + name
	}
	return name
}

// lasting lists the gauges that were there in most rounds. The others are runs of the pipe, which count as processes.
func (h *history) lasting() []gauge {
	found := slices.DeleteFunc(slices.Collect(maps.Keys(h.values)), func(g gauge) bool { return len(h.values[g]) < max(h.rounds/2, blocks) })
	slices.SortFunc(found, func(a, b gauge) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.owner, b.owner)) })
	return found
}

// byProgress gives a gauge's values at equal steps of records, after the first fifth of them, which is the warm-up.
// A process uses less while it is starved of CPU, so steps of time would show a change of pace as a trend.
func (h *history) byProgress(g gauge) []float64 {
	const steps = 36 * blocks
	points, values, warm := h.values[g], make([]float64, steps), h.progress/5
	for i := range values {
		at, _ := slices.BinarySearchFunc(points, warm+(h.progress-warm)*(i+1)/steps, func(p point, n int) int { return p.progress - n })
		values[i] = points[min(at, len(points)-1)].value
	}
	return values
}

// judge describes the trend of each lasting gauge, and again those that leak.
func (h *history) judge() (all, leaks []string) {
	for _, g := range h.lasting() {
		got := g.trendOf(h.byProgress(g))
		line := fmt.Sprintf("%s of %s: %.1f%s, grew by %+.1f, allowed %.1f", g.name, g.owner, got.level, g.unit, got.growth, got.allowed)
		if all = append(all, line); got.leaks() {
			leaks = append(leaks, line)
		}
	}
	return all, leaks
}
