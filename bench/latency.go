package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"rainband/tests/testkit"
)

// Lines are offered for some seconds, of which the first are warm-up.
const (
	offerSeconds  = 8
	warmUpSeconds = 3
)

func benchLatency(b *bench) {
	const target = "p99 latency against Storm's, at half of Storm's top rate"
	top := b.stormRate(pystorm)
	if top.err != nil {
		b.report.atMost(target, top.over(top), 0.5)
		return
	}
	rate := top.median() / 2
	b.report.caption("Offered: " + wordsPerSecond.format(rate))
	storm := b.stormEngine("pystorm", pystormProgram, "topology.bolt.wait.park.microsec=100",
		"topology.spout.wait.strategy=org.apache.storm.policy.WaitStrategyPark", "topology.spout.wait.park.microsec=100")
	var entrants []entrant
	for _, e := range []engine{rainbandEngine, storm, flinkProcess, flinkThread, bytewaxOne, pathwayOne} {
		entry := b.enter(e, func(t *trial) [][]float64 { return b.offer(t, e, rate) })
		entry.runs, entry.peer = max(1, b.runs/3), ""
		entrants = append(entrants, entry)
	}
	fine := unit{" ms", 2}
	p99 := b.race([]measure{{"p50", fine}, {"p99", fine}}, entrants...)[1]
	b.report.atMost(target, p99[rainbandEngine.name].over(p99[storm.name]), 0.5)
}

// offer feeds the word count at a fixed rate, and returns the p50 and the p99 of each part after the warm-up.
func (b *bench) offer(t *trial, e engine, rate float64) [][]float64 {
	in := b.corpus.input(t, int(rate*offerSeconds))
	text, err := os.ReadFile(in.path)
	t.check(err)
	j := wordCountJob
	j.Port, j.Lines, j.Words = testkit.FreePort(t), in.lines, in.words
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: j.Port})
	t.check(err)
	defer listener.Close()
	p := j.project(t)
	r := e.start(t, p, j)
	r.usage.stop()
	var feed net.Conn
	r.WaitFor("the job to connect", func() bool {
		t.check(listener.SetDeadline(time.Now().Add(100 * time.Millisecond)))
		feed, err = listener.Accept()
		return err == nil
	})
	defer feed.Close()
	t.check(feed.SetDeadline(time.Now().Add(2 * testkit.Patience)))
	// Each line ends in a word that says when it was due, so a late sender or a full socket hides no delay.
	send := func(line string, due time.Time) {
		time.Sleep(time.Until(due))
		_, err := fmt.Fprintf(feed, "%s @due:%d\n", line, due.UnixNano())
		t.check(err)
	}
	send("", time.Now())
	r.WaitFor("the first line to be counted", func() bool { return p.Read("ready.json") != "" })
	// A sleep can end a millisecond late, which adds the same to every contestant.
	due, gap := time.Now(), offerSeconds*time.Second/time.Duration(in.lines)
	for line := range strings.Lines(string(text)) {
		due = due.Add(gap)
		send(strings.TrimSuffix(line, "\n"), due)
	}
	r.WaitFor("the last line to be counted", func() bool { return p.Read("report.json") != "" })
	var report struct {
		Delays []time.Duration
		Counts tally
	}
	t.check(json.Unmarshal([]byte(p.Read("report.json")), &report))
	t.check(in.perWord.differs(report.Counts))
	return percentiles(report.Delays)
}

func percentiles(delays []time.Duration) [][]float64 {
	var p50, p99 []float64
	for part := warmUpSeconds; part < offerSeconds; part++ {
		sorted := slices.Sorted(slices.Values(delays[len(delays)*part/offerSeconds : len(delays)*(part+1)/offerSeconds]))
		p50, p99 = append(p50, millis(sorted[len(sorted)/2])), append(p99, millis(sorted[len(sorted)*99/100]))
	}
	return [][]float64{p50, p99}
}
