package shell_test

import (
	"os"
	"strings"
	"testing"
)

func TestFewerTasksDoNotOrphanSpooledRecords(t *testing.T) {
	t.Parallel()
	// What the command prints as it is stopped stays in the spool.
	p := project(t, "{pipe: sh source.sh $RAINBAND_TASK_INDEX, parallelism: 2, config: {supervisor.worker.shutdown.sleep.secs: 60}}", nil,
		map[string]string{"source.sh": "trap 'echo last; exit' TERM\necho first $1\nwhile :; do sleep 1 & wait; done\n"})
	run := p.Start("run", "--data-dir", "data")
	run.WaitForOutput("first 0")
	run.WaitForOutput("first 1")
	run.Interrupt().WantStatus(0)

	p.Write("topology.yaml", strings.Replace(p.Read("topology.yaml"), "parallelism: 2", "parallelism: 1", 1))
	p.Run("run", "--data-dir", "data").WantStatus(1).WantStderr("it had 2 tasks", "tasks/in/1/spool would never be read")
	if err := os.RemoveAll(p.Path("data/tasks/in/1/spool")); err != nil {
		t.Fatal(err)
	}
	p.Start("run", "--data-dir", "data").WaitForOutput("first 0")
}
