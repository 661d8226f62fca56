package worker_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"rainband/daemon/internal/worker"
)

// meshTopology has small queues, so that senders are always waiting for credit. Its timeout is long,
// so that no timer can make up for a loss that went unnoticed.
const meshTopology = `
config: {rainband.queue.max.bytes: 500, topology.max.spout.pending: 300, topology.message.timeout.secs: 3600, rainband.retry.backoff.secs: 0.001}
spouts:
  numbers: {use: numbers, tasks: 2}
bolts:
  pass: {use: pass, tasks: 3, inputs: [numbers]}
  join: {use: join, tasks: 2, inputs: [{from: pass, fields: [n]}]}
  sink: {use: sink, tasks: 2, inputs: [join]}
`

func replays(task worker.TaskStatus) uint64 { return task.Replayed }

// wantEachOnce checks that every number was acked once, after it had reached the sink and before that finished.
func wantEachOnce(t *testing.T, parts *meshParts) {
	t.Helper()
	parts.mu.Lock()
	defer parts.mu.Unlock()
	for n := range parts.count {
		if acks := parts.acked[fmt.Sprintf("[%d]", n)]; acks != 1 {
			t.Fatalf("%d was acked %d times", n, acks)
		}
	}
	if len(parts.early) > 0 || !slices.Equal(parts.atFinish, []int{parts.count, parts.count}) {
		t.Errorf("%d records were acked unseen, and the sinks finished at %v", len(parts.early), parts.atFinish)
	}
}

func TestTheNumberOfWorkersMakesNoDifference(t *testing.T) {
	for size := 1; size <= 4; size++ {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			parts := newMeshParts(5000)
			m := newMesh(t, size, parts)
			m.start()
			m.awaitEnd()
			wantEachOnce(t, parts)
			if emitted := m.total(func(task worker.TaskStatus) uint64 { return task.Emitted }); emitted != 3*5000 || m.total(replays) != 0 {
				t.Errorf("%d tuples were emitted, and %d records replayed", emitted, m.total(replays))
			}
		})
	}
}

func TestDroppedConnectionsLoseNothingAndCreditRecovers(t *testing.T) {
	var replayed uint64
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			parts, random := newMeshParts(2000), rand.New(rand.NewPCG(seed, 0))
			m := newMesh(t, 3, parts)
			var mu sync.Mutex
			cuts := 30
			m.onFrame = func(int, []byte) {
				mu.Lock()
				defer mu.Unlock()
				if cuts > 0 && random.IntN(10+10*int(seed)) == 0 {
					cuts--
					m.links[[][2]int{{0, 1}, {0, 2}, {1, 2}}[random.IntN(3)]].cut()
				}
			}
			m.start()
			m.awaitEnd()
			wantEachOnce(t, parts)
			replayed += m.total(replays)
		})
	}
	if replayed == 0 {
		t.Error("no cut ever hit a record")
	}
}

func TestADrainUnderLoadSettlesAllThatWasEmitted(t *testing.T) {
	parts := newMeshParts(1 << 30)
	m := newMesh(t, 3, parts)
	parts.onBatch = func() {
		for _, w := range m.workers {
			if len(parts.seen) > 1000 {
				w.Drain()
			}
		}
	}
	m.start()
	m.awaitEnd()
	emitted := m.total(func(task worker.TaskStatus) uint64 {
		if task.Component != "numbers" {
			return 0
		}
		return task.Emitted
	})
	parts.mu.Lock()
	defer parts.mu.Unlock()
	if int(emitted) != len(parts.acked) || int(emitted) != len(parts.seen) {
		t.Errorf("%d were emitted, %d seen and %d acked", emitted, len(parts.seen), len(parts.acked))
	}
}

// realFrames returns what worker 0 of 2 is sent in a short run with a cut.
func realFrames(t *testing.T) (frames [][]byte) {
	t.Helper()
	var mu sync.Mutex
	m := newMesh(t, 2, newMeshParts(20))
	m.onFrame = func(to int, frame []byte) {
		mu.Lock()
		defer mu.Unlock()
		if to == 0 {
			if frames = append(frames, bytes.Clone(frame)); len(frames) == 3 {
				m.links[[2]int{0, 1}].cut()
			}
		}
	}
	m.start()
	m.awaitEnd()
	mu.Lock()
	defer mu.Unlock()
	return slices.Clone(frames)
}

// receiver returns worker 0 of 2, in contact with the other and not running.
func receiver(t *testing.T) *worker.Worker {
	t.Helper()
	w := newMesh(t, 2, newMeshParts(0)).workers[0]
	w.PeerUp("1")
	return w
}

func TestACutFrameIsRefusedAndADamagedOneIsSurvived(t *testing.T) {
	w, random := receiver(t), rand.New(rand.NewPCG(1, 0))
	for _, frame := range realFrames(t) {
		if err := w.Receive("1", bytes.Clone(frame)); err != nil {
			t.Errorf("%x: %v", frame, err)
		}
		for size := range frame {
			if w.Receive("1", bytes.Clone(frame[:size])) == nil {
				t.Errorf("the first %d bytes of %x were accepted", size, frame)
			}
		}
		for range 500 {
			damaged := bytes.Clone(frame)
			damaged[random.IntN(len(damaged))] = byte(random.Uint32() >> random.IntN(32))
			_ = w.Receive("1", damaged) // some changes leave a valid frame
		}
	}
}
