package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// workload is a job with a generated input.
type workload struct {
	job
	// shrink divides -words to give the number of lines.
	shrink int
	// line returns a line, and what the last step must make of it: nothing, if it is to be dropped.
	line func(i int) (text, key string)
	// needsTasks leaves out the peers in which a step has no number of tasks of its own.
	needsTasks bool
}

var (
	markStep = step{"mark", 1, false}

	events = workload{job: job{Steps: []step{{"parse", 1, false}}, InFlight: 10_000}, shrink: 2, line: func(i int) (string, string) {
		user, at := i*7919%1000, 1_700_000_000_000+int64(i)*10
		kind, key := []string{"view", "click", "ping", "buy", "view"}[i%5], fmt.Sprintf("r%d/%d", user%20, at/10_000)
		if kind == "ping" {
			key = ""
		}
		return fmt.Sprintf(`{"id":%d,"time":%d,"user":"u%d","kind":%q,"url":"/items/%d","amount":%d.5,"tags":["web","eu"]}`,
			i, at, user, kind, i%5000, i%300), key
	}}
	chain  = marked(evenKey, slices.Repeat([]step{markStep}, 4)...)
	fanOut = marked(evenKey, step{"mark", 32, false})
	skew   = marked(skewedKey, step{"mark", 4, true})
)

func evenKey(i int) string { return "key" + strconv.Itoa(i*7919%10_007) }

func skewedKey(i int) string {
	if i%10 != 0 {
		return "hot"
	}
	return evenKey(i)
}

// marked passes keys through steps that each add a sign to them.
func marked(key func(int) string, steps ...step) workload {
	return workload{job{Steps: steps, InFlight: 10_000}, 1, func(i int) (string, string) {
		return key(i), key(i) + strings.Repeat("+", len(steps))
	}, steps[0].Tasks > 1}
}

// largeTuples passes each line through one step whole, to another that takes its checksum.
func largeTuples(size, shrink, inFlight int) workload {
	const sentence = "the rain band moves east over the coast "
	return workload{job: job{Steps: []step{markStep, {"checksum", 1, false}}, InFlight: inFlight}, shrink: shrink, line: func(i int) (string, string) {
		text := (strconv.Itoa(i) + strings.Repeat(sentence, size/len(sentence)+1))[:size-1] + "."
		return text, fmt.Sprint(crc32.ChecksumIEEE([]byte(text + "+")))
	}}
}

// input has as its words the keys that reach the count.
func (w workload) input(t *trial, lines int) *input {
	in := &input{path: filepath.Join(t.TempDir(), "input.txt"), lines: lines, perWord: tally{}}
	var content bytes.Buffer
	for i := range lines {
		text, key := w.line(i)
		content.WriteString(text + "\n")
		if key != "" {
			in.perWord[key]++
			in.words++
		}
	}
	t.check(os.WriteFile(in.path, content.Bytes(), 0o600))
	return in
}

func (w workload) bench(b *bench) {
	const fewestLines, jvmShrink = 128, 8
	engines := []engine{rainbandEngine, b.stormEngine("pystorm", pystormProgram), flinkProcess, flinkThread}
	if !w.needsTasks {
		engines = append(engines, bytewaxOne, bytewaxTwo, pathwayOne, pathwayTwo)
	}
	var entrants []entrant
	for _, e := range engines {
		lines := b.words / w.shrink
		if e.jvm {
			lines /= jvmShrink
		}
		entrants = append(entrants, b.enter(e, func(t *trial) [][]float64 {
			in := w.input(t, max(lines, fewestLines))
			s, usage := runJob(t, e, w.job, in)
			// Tuples reach the count in bursts, which would make the rate of a short part a matter of luck.
			s.items, s.parts = s.items*float64(in.lines)/float64(in.words), nil
			return s.costs(usage)
		}))
	}
	b.race(costMeasures("lines"), entrants...)
}
