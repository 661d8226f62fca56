//go:build linux

package soak

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"rainband/tests/testkit"
)

const (
	exactlyOnce = "exactly-once"
	atLeastOnce = "at-least-once"
	// keys is how many keys the bolt count has. Record n has the key n % keys.
	keys = 1000
	// longestStall allows for a soak that runs at the lowest priority on a busy machine.
	longestStall = 5 * testkit.Patience
)

// job is the topology of testdata on a rig. It is sent numbered records, and checks each line of output as it comes.
type job struct {
	*rig
	name, guarantee string
	input           net.Conn
	counts, sums    tail

	sent, arrived, repeats int
	seen                   []bool
	lastSent               time.Time
	// latest is the highest count of each key so far.
	latest [keys]int
	// windowed is how many records the windows have held, and windowSum their sum.
	windowed, windowSum int
}

func (r *rig) submit(name, guarantee string, flags ...string) *job {
	r.t.Helper()
	text, err := os.ReadFile("testdata/mixed/topology.yaml")
	testkit.Must(r.t, err)
	// The name also gives each topology a bundle of its own.
	r.client.Write("topology.yaml", fmt.Sprintf("# %s\nguarantee: %s\n%s", name, guarantee, text))
	port := strconv.Itoa(testkit.FreePort(r.t))
	r.client.MustRun(slices.Concat([]string{"submit", ".", "--name", name, "--var", "port=" + port, "--var", "out=" + r.out.Path(name)}, flags)...)
	j := &job{
		rig: r, name: name, guarantee: guarantee,
		counts: tail{path: r.out.Path(name, "counts.jsonl")}, sums: tail{path: r.out.Path(name, "sums.jsonl")},
	}
	testkit.WaitFor(r.t, "the spout to listen", func() bool {
		j.input, err = new(net.Dialer).DialContext(r.t.Context(), "tcp", net.JoinHostPort("127.0.0.1", port))
		return err == nil
	})
	r.t.Cleanup(func() { _ = j.input.Close() })
	return j
}

func (j *job) send(records int) {
	j.t.Helper()
	testkit.Must(j.t, j.input.SetWriteDeadline(time.Now().Add(longestStall)))
	buffered := bufio.NewWriterSize(j.input, 64<<10)
	for range records {
		fmt.Fprintf(buffered, "RECORD %d OF THE SOAK\n", j.sent)
		j.sent, j.seen = j.sent+1, append(j.seen, false)
	}
	testkit.Must(j.t, buffered.Flush())
	j.lastSent = time.Now()
}

// read checks the output that is new.
func (j *job) read() {
	j.t.Helper()
	for line := range bytes.Lines(j.counts.more(j)) {
		var record struct{ N, Count int }
		testkit.Must(j.t, json.Unmarshal(line, &record))
		j.take(record.N, record.Count)
	}
	for line := range bytes.Lines(j.sums.more(j)) {
		var window struct{ Count, Sum int }
		testkit.Must(j.t, json.Unmarshal(line, &window))
		j.windowed, j.windowSum = j.windowed+window.Count, j.windowSum+window.Sum
	}
}

func (j *job) take(n, count int) {
	if n < 0 || n >= j.sent {
		j.t.Fatalf("%s wrote record %d, which was never sent", j.name, n)
	}
	if j.guarantee == exactlyOnce && (j.seen[n] || count != j.latest[n%keys]+1) {
		j.t.Fatalf("%s wrote record %d (a repeat: %t) with the count %d after %d", j.name, n, j.seen[n], count, j.latest[n%keys])
	}
	if j.latest[n%keys] = max(j.latest[n%keys], count); j.seen[n] {
		j.repeats++
	} else {
		j.seen[n] = true
		j.arrived++
	}
}

func (j *job) awaitCounts() {
	j.t.Helper()
	for j.arrived < j.sent {
		before := j.arrived
		testkit.WaitFor(j.t, "more records of "+j.name, func() bool { j.read(); return j.arrived > before })
	}
}

// finish waits for all that was sent, and checks the totals of the state and of the windows.
func (j *job) finish() {
	j.t.Helper()
	j.awaitCounts()
	wantSum := j.sent * (j.sent - 1) / 2
	testkit.WaitFor(j.t, "every window of "+j.name, func() bool { j.read(); return j.windowed >= j.sent && j.windowSum >= wantSum })
	if j.guarantee == exactlyOnce && (j.windowed != j.sent || j.windowSum != wantSum) {
		j.t.Errorf("the windows of %s held %d records that sum to %d, want %d and %d", j.name, j.windowed, j.windowSum, j.sent, wantSum)
	}
	for key, count := range j.latest {
		if want := (j.sent - key + keys - 1) / keys; count < want {
			j.t.Fatalf("%s counted %d records of key %d, want %d", j.name, count, key, want)
		}
	}
}

// tail follows a file that may not exist yet.
type tail struct {
	path   string
	offset int64
}

// more returns the whole lines that are new.
func (f *tail) more(j *job) []byte {
	j.t.Helper()
	file, err := os.Open(f.path)
	if os.IsNotExist(err) {
		return nil
	}
	testkit.Must(j.t, err)
	defer file.Close()
	text, err := io.ReadAll(io.NewSectionReader(file, f.offset, 1<<40))
	testkit.Must(j.t, err)
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	f.offset += int64(len(text))
	return text
}
