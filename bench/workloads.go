package main

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
)

// workload is a job with a generated input.
type workload struct {
	job
	// line returns a line, and what the last step must make of it: nothing, if it is to be dropped.
	line func(i int) (text, key string)
	// period is the number of lines after which the input repeats.
	period int
	guess  guesses
}

// guesses are roughly how many lines a second the engines on a JVM manage on two cores. They only size a first run.
type guesses struct{ storm, flinkProcess, flinkThread int }

const (
	keyPeriod = 100_000
	// cores is how many processes Bytewax and Pathway get at most. They run every step in each.
	cores = 2
)

var (
	markStep = step{"mark", 1, false}

	events = workload{job{Steps: []step{{"parse", cores, false}}, InFlight: 10_000}, func(i int) (string, string) {
		user, at := i*7919%1000, 1_700_000_000_000+int64(i)*10
		kind, key := []string{"view", "click", "ping", "buy", "view"}[i%5], fmt.Sprintf("r%d/%d", user%20, at/10_000)
		if kind == "ping" {
			key = ""
		}
		return fmt.Sprintf(`{"id":%d,"time":%d,"user":"u%d","kind":%q,"url":"/items/%d","amount":%d.5,"tags":["web","eu"]}`,
			i, at, user, kind, i%5000, i%300), key
	}, keyPeriod, guesses{30_000, 60_000, 50_000}}
	chain  = marked(evenKey, guesses{15_000, 50_000, 35_000}, slices.Repeat([]step{markStep}, 4)...)
	fanOut = marked(evenKey, guesses{12_000, 50_000, 50_000}, step{"mark", 32, false})
	skew   = marked(skewedKey, guesses{35_000, 50_000, 45_000}, step{"mark", 4, true})

	tenKilobytes = largeTuples(10_000, 1000, guesses{5000, 15_000, 20_000})
	oneMegabyte  = largeTuples(1_000_000, 16, guesses{80, 200, 400})
)

func evenKey(i int) string { return "key" + strconv.Itoa(i*7919%10_007) }

func skewedKey(i int) string {
	if i%10 != 0 {
		return "hot"
	}
	return evenKey(i)
}

// marked passes keys through steps that each add a sign to them.
func marked(key func(int) string, guess guesses, steps ...step) workload {
	return workload{job{Steps: steps, InFlight: 10_000}, func(i int) (string, string) {
		return key(i), key(i) + strings.Repeat("+", len(steps))
	}, keyPeriod, guess}
}

// largeTuples passes each line through one step whole, to another that takes its checksum.
func largeTuples(size, inFlight int, guess guesses) workload {
	const sentence = "the rain band moves east over the coast "
	return workload{job{Steps: []step{markStep, {"checksum", 1, false}}, InFlight: inFlight}, func(i int) (string, string) {
		text := (strconv.Itoa(i) + strings.Repeat(sentence, size/len(sentence)+1))[:size-1] + "."
		return text, fmt.Sprint(crc32.ChecksumIEEE([]byte(text + "+")))
	}, inFlight, guess}
}

// corpus has as its words the keys that reach the count.
func (w workload) corpus() *corpus {
	lines, keys := make([]string, w.period), make([]string, w.period)
	for i := range lines {
		lines[i], keys[i] = w.line(i)
	}
	return &corpus{lines: lines, words: func(line int) []string { return strings.Fields(keys[line]) }}
}

func (w workload) bench(b *bench) {
	c := w.corpus()
	enter := func(e engine, guess int) entrant {
		return b.sized(e, c, b.stretch*2/3, guess, func(t *trial, lines int) stretch {
			s, in := runJob(t, e, w.job, c, lines)
			return s.per(float64(in.lines) / float64(in.words))
		})
	}
	entrants := []entrant{
		enter(rainbandEngine, w.guess.flinkThread), enter(b.stormEngine("pystorm", pystormProgram), w.guess.storm),
		enter(flinkProcess, w.guess.flinkProcess), enter(flinkThread, w.guess.flinkThread),
	}
	// In these a step has no number of tasks of its own.
	if w.Steps[0].Tasks <= cores {
		for _, e := range []engine{bytewaxOne, bytewaxTwo, pathwayOne, pathwayTwo} {
			entrants = append(entrants, enter(e, w.guess.flinkThread))
		}
	}
	b.race(costMeasures("lines"), entrants...)
}
