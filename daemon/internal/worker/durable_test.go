package worker_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"rainband/daemon/internal/deadletter"
	"rainband/daemon/internal/worker"
	"rainband/daemon/internal/worker/checkpoint"
	"rainband/tests/testkit"
)

// durableTopology takes a guarantee, and the number of tasks of each component. As in meshTopology, no
// timer can make up for a loss that went unnoticed.
const durableTopology = `
guarantee: %s
config:
  topology.state.checkpoint.interval.ms: 5
  rainband.queue.max.bytes: 500
  rainband.retry.backoff.secs: 0.001
  rainband.retry.max.backoff.secs: 0.01
  topology.max.spout.pending: 300
  topology.message.timeout.secs: 3600
spouts:
  numbers: {run: [numbers], outputs: [n], tasks: %[2]d}
bolts:
  pass: {run: [pass], outputs: [n], tasks: %[2]d, inputs: [numbers]}
  count: {run: [count], outputs: [n], tasks: %[2]d, state: true, inputs: [{from: pass, fields: [n]}]}
  show: {run: [show], tasks: %[2]d, inputs: [count]}
`

// mesh returns three workers.
func (w *world) mesh(t *testing.T, guarantee string, tasks int, home func(task int) int) *mesh {
	t.Helper()
	return meshPlan{topology: fmt.Sprintf(durableTopology, guarantee, tasks), builtins: w.builtins(), size: 3, home: home, store: w}.mesh(t)
}

func inTurn(task int) int { return task % 3 }

// offer lets the spouts read up to a number, and waits until the sink has shown some of that.
func (w *world) offer(t *testing.T, upTo, shown int) {
	t.Helper()
	w.offered.Store(int64(upTo))
	testkit.WaitFor(t, fmt.Sprint(shown, " numbers to be shown"), func() bool { return w.shown() >= shown || t.Failed() })
}

// want checks that each good number is in the committed state and in the output, and if exact, only once.
func (w *world) want(t *testing.T, exact bool) {
	t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	for n := range w.total {
		counted, _ := strconv.Atoi(string(w.entries[strconv.Itoa(n)].Value))
		shown, want := w.output[fmt.Sprintf("[%d]", n)], 1
		if w.bad != nil && w.bad(n) {
			want = 0
		}
		if min(counted, shown) < want || (exact && max(counted, shown) > want) {
			t.Fatalf("%d was counted %d times and shown %d times", n, counted, shown)
		}
	}
	if len(w.saved.Outputs) > 0 {
		t.Errorf("%d outputs are left in the store", len(w.saved.Outputs))
	}
}

func TestStateSurvivesDroppedConnectionsAndReplacedWorkers(t *testing.T) {
	const steps, perStep = 12, 100
	for _, guarantee := range []string{"exactly-once", "at-least-once"} {
		for seed := range uint64(6) {
			t.Run(fmt.Sprint(guarantee, " seed ", seed), func(t *testing.T) {
				w, random := newWorld(steps*perStep), rand.New(rand.NewPCG(seed, 0))
				m := w.mesh(t, guarantee, 2+int(seed%2), inTurn)
				m.start()
				for step := range steps {
					w.offer(t, (step+1)*perStep, step*perStep+random.IntN(2)*random.IntN(perStep))
					for range 1 + random.IntN(3) {
						time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond) // picks the moment
						if victim := random.IntN(6); victim < 3 {
							m.replace(victim)
						} else {
							m.links[[][2]int{{0, 1}, {0, 2}, {1, 2}}[victim-3]].cut()
						}
					}
				}
				m.awaitEnd()
				w.want(t, guarantee == "exactly-once")
			})
		}
	}
}

func TestABarrierMayOvertakeTheNewsOfTheLastCommit(t *testing.T) {
	w := newWorld(1000)
	// The sink hears from the keeper over a slow link, and gets its barriers by way of a third worker.
	m := w.mesh(t, "exactly-once", 1, func(task int) int { return map[int]int{2: 0, 1: 1, 3: 1, 4: 2}[task] })
	if m.top.Component("show").FirstTask != 4 || m.top.Component("numbers").FirstTask != 2 {
		t.Fatal("the tasks are not numbered as the test expects")
	}
	m.latency = func(ends [2]int) time.Duration {
		if ends == [2]int{0, 2} {
			return 50 * time.Millisecond
		}
		return 0
	}
	m.start()
	for upTo := 100; upTo <= w.total; upTo += 100 {
		w.offered.Store(int64(upTo))
		testkit.WaitFor(t, "a commit", func() bool {
			w.mu.Lock()
			defer w.mu.Unlock()
			return len(w.entries) == upTo
		})
	}
	m.awaitEnd()
	w.want(t, true)
}

// startOutage offers 100 good numbers and then 100 that fail, and waits until those have met a barrier.
func (w *world) startOutage(t *testing.T, m *mesh) {
	t.Helper()
	w.offer(t, 100, 100)
	w.offered.Store(200)
	testkit.WaitFor(t, "an outage to be probed", func() bool {
		return m.total(func(task worker.TaskStatus) uint64 { return task.Failed }) > 140
	})
}

func TestARunOfBadRecordsBeforeABarrierDoesNotBlockThoseBehindIt(t *testing.T) {
	w := newWorld(400)
	w.bad = func(n int) bool { return n >= 100 && n < 200 }
	m := w.mesh(t, "exactly-once", 1, inTurn)
	m.start()
	w.startOutage(t, m)
	w.offer(t, 399, 299)
	w.offer(t, 400, 300)
	m.awaitEnd()
	w.want(t, true)
	if len(w.letters) != 100 {
		t.Errorf("there are %d dead letters", len(w.letters))
	}
}

func TestAnOutageAcrossBarriersAndARollbackLosesNothing(t *testing.T) {
	for _, rollsBack := range []bool{false, true} {
		t.Run(fmt.Sprint("rollback ", rollsBack), func(t *testing.T) {
			var mended atomic.Bool
			w := newWorld(400)
			w.bad = func(n int) bool { return n >= 100 && !mended.Load() }
			m := w.mesh(t, "exactly-once", 1, inTurn)
			m.start()
			if w.startOutage(t, m); rollsBack {
				m.links[[2]int{0, 1}].cut()
			}
			mended.Store(true)
			w.offered.Store(400)
			m.awaitEnd()
			w.want(t, true)
		})
	}
}

func TestALetterReplayedIntoACompleteRunMakesBoltsFinishAgain(t *testing.T) {
	w := newWorld(2)
	w.saved.Complete, w.saved.Tasks = true, []checkpoint.Task{{Component: "numbers", Count: 1, Position: []byte("1")}}
	m := w.mesh(t, "exactly-once", 1, inTurn)
	m.start()
	testkit.WaitFor(t, "the letter to be taken", func() bool {
		home := m.workers[inTurn(m.top.Component("pass").FirstTask)]
		return home.Inject(t.Context(), deadletter.Letter{Component: "pass", FailedIn: "count", Tuple: []byte("[7]")}) == nil
	})
	for _, each := range m.workers {
		each.EndInput()
	}
	m.awaitEnd()
	if w.output["[7]"] == 0 || w.finishes != 1 {
		t.Errorf("the output is %v, after %d calls to finish", w.output, w.finishes)
	}
}
