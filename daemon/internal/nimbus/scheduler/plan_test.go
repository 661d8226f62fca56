package scheduler

import (
	"fmt"
	"testing"
)

func ports(count int) (ports []int) {
	for i := range count {
		ports = append(ports, 6700+i)
	}
	return ports
}

func farm(machines, slots int) (farm []Machine) {
	for i := range machines {
		farm = append(farm, Machine{ID: fmt.Sprint("m", i), Slots: ports(slots), Labels: map[string]string{"zone": fmt.Sprint(i % 3)}})
	}
	return farm
}

// chain is a new job with components of these sizes.
func chain(workers int, sizes ...int) Job {
	job, first := Job{Workers: workers, Reshape: true}, 1
	for i, size := range sizes {
		job.Components = append(job.Components, Component{ID: fmt.Sprint("c", i), FirstTask: first, Tasks: size, Executors: size})
		first += size
	}
	return job
}

// step plans one job, checks the result as text, and applies it.
func step(t *testing.T, machines []Machine, job *Job, want string) {
	t.Helper()
	result := Plan(machines, []Job{*job})[0]
	if got := fmt.Sprint(result); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
	job.Current, job.Reshape = result.Workers, false
}

func TestADeadMachinesTasksMoveAndSpreadAgainLater(t *testing.T) {
	machines, job := farm(2, 2), chain(2, 2, 2)
	step(t, machines, &job, "{[{{m0 6700} [1 3]} {{m1 6700} [2 4]}] [] }")
	step(t, []Machine{machines[0], {ID: "m1", Away: true}}, &job, "{[{{m0 6700} [1 3]} {{m1 6700} [2 4]}] [] }")
	step(t, machines[:1], &job, "{[{{m0 6700} [1 3]} {{m0 6701} [2 4]}] [] }")
	step(t, machines, &job, "{[{{m0 6700} [1 3]} {{m0 6701} [2 4]}] [] 2 of its workers share a machine, and can spread}")
	job.Reshape = true
	step(t, machines, &job, "{[{{m0 6700} [1 3]} {{m1 6700} [2 4]}] [] }")
}

func TestOneWorkerTakesInTasksWhenNoSlotIsFree(t *testing.T) {
	machines, job := farm(3, 1), chain(3, 6)
	step(t, machines, &job, "{[{{m0 6700} [1 4]} {{m1 6700} [2 5]} {{m2 6700} [3 6]}] [] }")
	step(t, machines[:2], &job, "{[{{m0 6700} [1 3 4 6]} {{m1 6700} [2 5]}] [] }")
	step(t, machines, &job, "{[{{m0 6700} [1 3 4 6]} {{m1 6700} [2 5]}] [] it has 2 workers, and can have 3}")
}

func TestAPinnedTaskWaitsForItsMachine(t *testing.T) {
	machines, job := farm(2, 2), chain(1, 1, 1)
	job.Components[0].Pins = map[int]string{0: "m1"}
	step(t, machines, &job, "{[{{m1 6700} [1 2]}] [] }")
	step(t, machines[:1], &job, "{[{{m0 6700} [2]}] [{c0 [1] its files are on supervisor m1, which is not running}] }")
	step(t, machines, &job, "{[{{m1 6700} [1]} {{m0 6700} [2]}] [] it has 2 workers, and can have 1}")
}

func TestWaitingTasksSayWhy(t *testing.T) {
	for reason, machines := range map[string][]Machine{
		`no supervisor is running`:                               nil,
		`no supervisor has the labels zone="1"`:                  farm(1, 1),
		`no supervisor with the labels zone="1" has a free slot`: farm(2, 0),
	} {
		job := chain(1, 2)
		job.Components[0].Placement = map[string]string{"zone": "1"}
		step(t, machines, &job, "{[] [{c0 [1 2] "+reason+"}] }")
	}
}

func TestExecutorsHoldEvenRanges(t *testing.T) {
	if got := fmt.Sprint(Component{FirstTask: 3, Tasks: 7, Executors: 3}.split()); got != "[[3 4 5] [6 7] [8 9]]" {
		t.Error(got)
	}
}

// BenchmarkPlan plans 50,000 tasks for 1,000 supervisors, as one job and as 500.
func BenchmarkPlan(b *testing.B) {
	machines := farm(1000, 4)
	for _, count := range []int{1, 500} {
		var fresh []Job
		for range count {
			size := 10_000 / count
			job := chain(3000/count, size, size, size, size, size)
			job.Components[0].Placement = map[string]string{"zone": "1"}
			fresh = append(fresh, job)
		}
		placed := apply(fresh, Plan(machines, fresh))
		measure := func(name string, machines []Machine, jobs []Job) {
			b.Run(fmt.Sprintf("jobs=%d/%s", count, name), func(b *testing.B) {
				for b.Loop() {
					if waiting := Plan(machines, jobs)[count-1].Waiting; len(waiting) > 0 {
						b.Fatal(waiting[0].Reason)
					}
				}
			})
		}
		measure("fresh", machines, fresh)
		measure("steady", machines, placed)
		measure("100_machines_lost", machines[100:], placed)
	}
}
