package scheduler

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the cases, so that a run can fail only for a change. RAPID_SEED and RAPID_CHECKS choose others.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "checks": "500"} {
		if os.Getenv("RAPID_"+strings.ToUpper(name)) == "" {
			if err := flag.Set("rapid."+name, value); err != nil {
				panic(err)
			}
		}
	}
	m.Run()
}

func drawLabels(t *rapid.T) map[string]string {
	return rapid.SampledFrom([]map[string]string{nil, nil, nil, {"zone": "a"}, {"zone": "b"}, {"zone": "a", "gpu": "yes"}}).Draw(t, "labels")
}

func drawMachines(t *rapid.T) (machines []Machine) {
	for i := range 6 {
		if rapid.IntRange(0, 3).Draw(t, "presence") > 0 {
			machines = append(machines, Machine{
				ID: fmt.Sprint("m", i), Slots: ports(rapid.IntRange(0, 4).Draw(t, "slots")),
				Labels: drawLabels(t), Away: rapid.IntRange(0, 9).Draw(t, "away") == 9,
			})
		}
	}
	return machines
}

func drawJob(t *rapid.T, constrained bool) Job {
	job, first := Job{Workers: rapid.IntRange(1, 7).Draw(t, "workers"), Reshape: true}, 1
	for i := range rapid.IntRange(1, 4).Draw(t, "components") {
		c := Component{ID: fmt.Sprint("c", i), FirstTask: first, Tasks: rapid.IntRange(1, 9).Draw(t, "tasks")}
		c.Executors = rapid.IntRange(1, c.Tasks).Draw(t, "executors")
		if constrained {
			c.Placement = drawLabels(t)
			c.Pins = rapid.MapOfN(rapid.IntRange(0, 30), rapid.SampledFrom([]string{"m0", "m1"}), 0, 2).Draw(t, "pins")
		}
		job.Components, first = append(job.Components, c), first+c.Tasks
	}
	return job
}

func apply(jobs []Job, results []Result) []Job {
	jobs = slices.Clone(jobs)
	for i, result := range results {
		jobs[i].Current, jobs[i].Reshape = result.Workers, len(result.Workers) == 0
	}
	return jobs
}

func slotsByTask(workers []Worker) map[int]Slot {
	slots := map[int]Slot{}
	for _, w := range workers {
		for _, task := range w.Tasks {
			slots[task] = w.Slot
		}
	}
	return slots
}

func TestPlansStaySoundAsMachinesComeAndGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		jobs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Job { return drawJob(t, rapid.Bool().Draw(t, "constrained")) }), 1, 4).Draw(t, "jobs")
		for range 4 {
			machines := drawMachines(t)
			before := fmt.Sprint(machines, jobs)
			results := Plan(machines, jobs)
			if fmt.Sprint(machines, jobs) != before {
				t.Fatal("the arguments were changed")
			}
			slices.Reverse(machines)
			if !reflect.DeepEqual(Plan(machines, jobs), results) {
				t.Fatal("the order of the machines matters")
			}
			booked := map[Slot]bool{}
			for i, job := range jobs {
				checkSlots(t, machines, job, results[i], booked)
				checkTasks(t, machines, job, results[i])
			}
			jobs = apply(jobs, results)
			for i, again := range Plan(machines, jobs) {
				if !reflect.DeepEqual(again.Workers, results[i].Workers) {
					t.Fatalf("planning again turned %v into %v", results[i].Workers, again.Workers)
				}
			}
		}
	})
}

func findMachine(machines []Machine, id string) *Machine {
	if at := slices.IndexFunc(machines, func(m Machine) bool { return m.ID == id }); at >= 0 {
		return &machines[at]
	}
	return nil
}

// exists reports whether a worker could be in a slot.
func exists(machines []Machine, slot Slot) bool {
	m := findMachine(machines, slot.Machine)
	return m != nil && (m.Away || slices.Contains(m.Slots, slot.Port))
}

func mayRun(m *Machine, c Component, task int) bool {
	for label, value := range c.Placement {
		if m.Labels[label] != value {
			return false
		}
	}
	pin := c.Pins[task-c.FirstTask]
	return pin == "" || pin == m.ID
}

// executorsOf deals tasks to executors in turn, and then gives each executor a range of as many. Pins part a range.
func executorsOf(c Component) (executors [][]int) {
	sizes := make([]int, c.Executors)
	for i := range c.Tasks {
		sizes[i%c.Executors]++
	}
	task := c.FirstTask
	for _, size := range sizes {
		for i := range size {
			if index := task - c.FirstTask; i == 0 || c.Pins[index] != c.Pins[index-1] {
				executors = append(executors, nil)
			}
			executors[len(executors)-1] = append(executors[len(executors)-1], task)
			task++
		}
	}
	return executors
}

func checkSlots(t *rapid.T, machines []Machine, job Job, result Result, booked map[Slot]bool) {
	for _, w := range result.Workers {
		m := findMachine(machines, w.Machine)
		if booked[w.Slot] || len(w.Tasks) == 0 || !exists(machines, w.Slot) {
			t.Fatalf("%v is booked twice, empty or nowhere", w)
		}
		booked[w.Slot] = true
		if m.Away && !slices.ContainsFunc(job.Current, func(old Worker) bool { return reflect.DeepEqual(old, w) }) {
			t.Fatalf("%v is new on a machine that is away", w)
		}
	}
	now := slotsByTask(result.Workers)
	for task, slot := range slotsByTask(job.Current) {
		if !job.Reshape && exists(machines, slot) && now[task] != slot {
			t.Fatalf("task %d left the healthy slot %v", task, slot)
		}
	}
}

func checkTasks(t *rapid.T, machines []Machine, job Job, result Result) {
	if job.Reshape && len(result.Waiting) > 0 {
		if len(result.Workers) > 0 {
			t.Fatalf("a reshaped job was placed in part: %v", result)
		}
		return
	}
	before, now, count := slotsByTask(job.Current), slotsByTask(result.Workers), countTasks(result.Workers)
	distinct := len(now)
	for _, waiting := range result.Waiting {
		count, distinct = count+len(waiting.Tasks), distinct+len(waiting.Tasks)
	}
	if count != job.tasks() || distinct != count {
		t.Fatalf("%v does not hold each of %d tasks once", result, job.tasks())
	}
	for _, c := range job.Components {
		for _, tasks := range executorsOf(c) {
			for _, task := range tasks {
				slot, placed := now[task]
				if slot != now[tasks[0]] || placed && slot != before[task] && !mayRun(findMachine(machines, slot.Machine), c, task) {
					t.Fatalf("task %d of %v is misplaced on %v", task, c, slot)
				}
			}
		}
	}
}

// A task that waits is an outage, so none may while a slot that suits it is free.
func TestNoTaskWaitsBesideAFreeSlot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		jobs := []Job{drawJob(t, true)}
		job, machines := apply(jobs, Plan(drawMachines(t), jobs))[0], drawMachines(t)
		if job.Reshape { // it is placed whole or not at all
			return
		}
		result := Plan(machines, []Job{job})[0]
		for _, m := range machines {
			used := slices.DeleteFunc(slices.Clone(result.Workers), func(w Worker) bool { return w.Machine != m.ID })
			for _, waiting := range result.Waiting {
				c := job.Components[slices.IndexFunc(job.Components, func(c Component) bool { return c.ID == waiting.Component })]
				if !m.Away && len(used) < len(m.Slots) && slices.ContainsFunc(waiting.Tasks, func(task int) bool { return mayRun(&m, c, task) }) {
					t.Fatalf("%v waits, though %v has only %v", waiting, m, used)
				}
			}
		}
	})
}

func TestFollowingGainsComesToRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		jobs := []Job{drawJob(t, true), drawJob(t, false), drawJob(t, false)}
		jobs = apply(jobs, Plan(drawMachines(t), jobs))
		machines := drawMachines(t)
		for range 40 {
			results := Plan(machines, jobs)
			jobs = apply(jobs, results)
			gaining := slices.IndexFunc(results, func(r Result) bool { return r.Gain != "" })
			if gaining < 0 {
				return
			}
			jobs[gaining].Reshape = true
		}
		t.Fatal("the jobs keep moving")
	})
}

func loads(job Job, workers []Worker) map[Slot]int {
	slots, counts := slotsByTask(workers), map[Slot]int{}
	for _, c := range job.Components {
		for _, tasks := range executorsOf(c) {
			counts[slots[tasks[0]]]++
		}
	}
	return counts
}

func TestReshapingIsEvenAndMovesTheFewest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		machines, jobs := farm(rapid.IntRange(2, 5).Draw(t, "machines"), 4), []Job{drawJob(t, false)}
		job := apply(jobs, Plan(machines, jobs))[0]
		job.Workers, job.Reshape = rapid.IntRange(1, 7).Draw(t, "new workers"), true
		workers := Plan(machines, []Job{job})[0].Workers

		want := min(job.Workers, job.executors())
		counts := slices.Sorted(maps.Values(loads(job, workers)))
		if len(workers) != want || counts[want-1]-counts[0] > 1 || crowding(workers) != (want+len(machines)-1)/len(machines) {
			t.Fatalf("%v is not %d even, spread workers", workers, want)
		}
		before, after := loads(job, job.Current), loads(job, workers)
		was, now, stayed, couldStay := slotsByTask(job.Current), slotsByTask(workers), 0, 0
		for _, c := range job.Components {
			for _, tasks := range executorsOf(c) {
				if was[tasks[0]] == now[tasks[0]] {
					stayed++
				}
			}
		}
		kept := 0
		for slot, load := range before {
			couldStay += min(load, after[slot])
			kept += min(1, after[slot])
		}
		if stayed != couldStay || kept != min(len(before), want) {
			t.Fatalf("from %v to %v, %d slots were kept and %d executors stayed, of %d that could", job.Current, workers, kept, stayed, couldStay)
		}
	})
}
