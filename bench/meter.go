package main

import (
	"encoding/json"
	"time"

	"rainband/tests/testkit"
)

// A run that is measured from inside is cut into ninths. The first three are its warm-up, and each two after them a sample.
const (
	meterParts  = 9
	warmUpParts = 3
	sampleParts = 2
)

// meter is the other end of components/meter.py: a count bolt that notes when it has seen given numbers of words.
type meter struct {
	t       *trial
	project *testkit.Project
	in      *input
	marks   []int
	// read sets the ends of the warm-up and of the run.
	warm, last time.Time
}

// newMeter adds meter.py and its settings to a project.
func newMeter(t *trial, p *testkit.Project, in *input) *meter {
	m := &meter{t: t, project: p, in: in, marks: []int{1}}
	for part := warmUpParts; part <= meterParts; part += sampleParts {
		m.marks = append(m.marks, in.words*part/meterParts)
	}
	settings, err := json.Marshal(map[string]any{"marks": m.marks, "report": p.Path("report.json")})
	t.check(err)
	p.Write("meter.json", string(settings))
	t.add(p, "meter.py", testkit.Path("bench", "components", "meter.py"))
	return m
}

// finished reports whether the bolt has seen every word.
func (m *meter) finished() bool { return m.project.Read("report.json") != "" }

// read checks the counts. It returns when the first word arrived, and the words a second in each part after the warm-up.
func (m *meter) read() (first time.Time, rates []float64) {
	if !m.finished() {
		m.t.Fatal("wrong output: the count bolt did not get every word")
	}
	var report struct {
		Nanos  []int64
		Counts tally
	}
	m.t.check(json.Unmarshal([]byte(m.project.Read("report.json")), &report))
	m.t.check(m.in.perWord.differs(report.Counts))
	for i := 2; i < len(m.marks); i++ {
		took := time.Duration(report.Nanos[i] - report.Nanos[i-1])
		rates = append(rates, float64(m.marks[i]-m.marks[i-1])/took.Seconds())
	}
	m.warm, m.last = time.Unix(0, report.Nanos[1]), time.Unix(0, report.Nanos[len(m.marks)-1])
	return time.Unix(0, report.Nanos[0]), rates
}
