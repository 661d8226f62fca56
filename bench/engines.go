package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"rainband/tests/testkit"
)

// step is a function of components/peers/job.py, from one text to any number of them.
type step struct {
	Function string `json:"function"`
	Tasks    int    `json:"tasks"`
	Keyed    bool   `json:"keyed"`
}

// job is job.json: lines from a file or a port, some steps, and a count of what comes out of the last.
type job struct {
	Steps []step `json:"steps"`
	Dir   string `json:"dir"`
	Input string `json:"input"`
	Port  int    `json:"port"`
	Lines int    `json:"lines"`
	Words int    `json:"words"`
	// InFlight is how many lines a peer takes at once: its batch or bundle, or what Storm's spout may have pending.
	InFlight int `json:"in_flight"`
}

func (j job) project(t *trial) *testkit.Project {
	p := t.project("peers")
	j.Dir = p.Dir
	settings, err := json.Marshal(j)
	t.check(err)
	p.Write("job.json", string(settings))
	t.add(p, "meter.py", testkit.Path("bench", "components", "meter.py"))
	return p
}

// withCount returns the steps, and the count after them.
func (j job) withCount() []step { return append(slices.Clone(j.Steps), step{"count", 1, true}) }

// engine is a system that can run any job.
type engine struct {
	name string
	// tool is the folder of .tools that it needs.
	tool string
	// peer is set where a system is entered in several set-ups that do the same work.
	peer string
	// metered engines, which all on a JVM are, count through meter.py. A run has a warm-up and three samples, so they run less often.
	metered bool
	// halves engines read the two files in parts/.
	halves bool
	start  func(*trial, *testkit.Project, job) running
}

// running is a started job.
type running struct {
	*testkit.Process
	since time.Time
	usage *usage
	// finish waits until a job that reads a file has ended well.
	finish func(*input)
}

// slowestStart is allowed on top of the usual patience, for PyFlink to start a process for each of 32 tasks.
const slowestStart = time.Minute

func startCommand(t *trial, p *testkit.Project, argv ...string) running {
	since := time.Now()
	process := p.StartProgram(argv[0], argv[1:]...)
	return running{process, since, watchUsage(t, process.PID()), func(*input) {
		for !process.Exited() && time.Since(since) < slowestStart {
			time.Sleep(20 * time.Millisecond)
		}
		process.Wait().WantStatus(0)
	}}
}

func (b *bench) enter(e engine, run func(*trial) [][]float64) entrant {
	entry := entrant{name: e.name, peer: e.peer, runs: b.runs, run: run}
	if e.metered {
		entry.runs = max(1, b.runs/3)
	}
	if _, err := os.Stat(testkit.Path(".tools", e.tool, ".pin")); err != nil {
		entry.absent = errors.Join(errNotMeasured, fmt.Errorf(".tools/%s is not installed", e.tool))
	}
	return entry
}

var rainbandEngine = engine{name: "Rainband, Python SDK", tool: "python", start: func(t *trial, p *testkit.Project, j job) running {
	spout := map[string]any{"use": "file", "with": map[string]any{"path": j.Input}}
	if j.Port != 0 {
		spout = map[string]any{"pipe": fmt.Sprintf("bash -c 'exec cat </dev/tcp/127.0.0.1/%d'", j.Port), "outputs": []string{"line"}}
	}
	bolts, from := map[string]any{}, "lines"
	for i, s := range j.withCount() {
		var input any = from
		if s.Keyed {
			input = map[string]any{"from": from, "fields": []string{"line"}}
		}
		from = s.Function + strconv.Itoa(i)
		bolt := map[string]any{"run": fmt.Sprint("python3 rainband_step.py ", i), "parallelism": s.Tasks, "inputs": []any{input}}
		if i < len(j.Steps) {
			bolt["outputs"] = []string{"line"}
		}
		bolts[from] = bolt
	}
	topology, err := json.Marshal(map[string]any{"name": "job", "spouts": map[string]any{"lines": spout}, "bolts": bolts})
	t.check(err)
	p.Write("topology.yaml", string(topology))
	return startCommand(t, p, testkit.Binary(t), "run", "topology.yaml")
}}

// stormEngine gives each step the program that Job.java is to run. tuning comes on top of tuning.yaml.
func (b *bench) stormEngine(name string, program func(*trial, *testkit.Project, *step) string, tuning ...string) engine {
	return engine{name: "Apache Storm, " + name, tool: "storm", metered: true, start: func(t *trial, p *testkit.Project, j job) running {
		args := []string{j.Input, p.Path("outcome")}
		if j.Port != 0 {
			args[0] = strconv.Itoa(j.Port)
		}
		for _, s := range j.withCount() {
			command := program(t, p, &s)
			args = append(args, fmt.Sprintf("%d %t %s", s.Tasks, s.Keyed, command))
		}
		options := slices.Concat([]string{fmt.Sprint("topology.max.spout.pending=", min(j.InFlight, 1000))}, tuning, strings.Fields(b.stormConf))
		s := b.borrowStorm(t)
		usage := watchUsage(t, s.nimbus.PID(), s.supervisor.PID())
		since := s.submit(t, p, strings.Join(options, ","), args...)
		return running{s.supervisor, since, usage, func(in *input) { s.waitForAcks(p, in) }}
	}}
}

func pystormProgram(_ *trial, _ *testkit.Project, s *step) string {
	return "pystorm_step.py " + s.Function
}

// javaProgram knows only the word count.
func javaProgram(_ *trial, p *testkit.Project, s *step) string {
	return map[string]string{"split": "Split", "count": "Count " + p.Path("meter.json")}[s.Function]
}

// coldImports has the modules of each peer that has not run yet. Importing them first caches their bytecode, without which
// every start would compile thousands of files.
var coldImports = map[string]string{
	"pyflink": "pyflink.datastream, pyflink.fn_execution.beam.beam_sdk_worker_main", "bytewax": "bytewax.run", "pathway": "pathway",
}

// pythonPeer runs in a virtual environment of its own.
func pythonPeer(e engine, argv func(*trial) []string) engine {
	e.start = func(t *trial, p *testkit.Project, _ job) running {
		bin := testkit.Path(".tools", e.tool, "bin")
		p.PrependPath(bin)
		p.Env = slices.DeleteFunc(p.Env, func(setting string) bool { return strings.HasPrefix(setting, "PATHWAY_") })
		p.Setenv("PYTHONPATH", p.Dir)
		// Without this, a local Flink runs all "process" workers as threads of the client, on one core.
		p.Setenv("_python_worker_execution_mode", "process")
		if modules, isCold := coldImports[e.tool]; isCold {
			p.RunProgram("env", "python3", "-c", "import "+modules).WantStatus(0)
			delete(coldImports, e.tool)
		}
		return startCommand(t, p, append([]string{"env"}, argv(t)...)...)
	}
	return e
}

func flinkEngine(mode string) engine {
	return pythonPeer(engine{name: "PyFlink, " + mode + " mode", tool: "pyflink", peer: "PyFlink", metered: true}, func(*trial) []string {
		return []string{"python3", "pyflink_job.py", mode}
	})
}

var (
	flinkProcess = flinkEngine("process")
	flinkThread  = flinkEngine("thread")

	bytewaxOne = pythonPeer(engine{name: "Bytewax, one process", tool: "bytewax", peer: "Bytewax", halves: true}, func(*trial) []string {
		return []string{"python3", "-m", "bytewax.run", "bytewax_job"}
	})
	bytewaxTwo = pythonPeer(engine{name: "Bytewax, two processes", tool: "bytewax", peer: "Bytewax", halves: true}, func(t *trial) []string {
		run := fmt.Sprintf("python3 -m bytewax.run bytewax_job -a '127.0.0.1:%d;127.0.0.1:%d' -i", testkit.FreePort(t), testkit.FreePort(t))
		return []string{"sh", "-c", fmt.Sprintf("%s 0 & %s 1 && wait $!", run, run)}
	})

	pathwayOne = pythonPeer(engine{name: "Pathway, one process", tool: "pathway", peer: "Pathway", halves: true}, func(*trial) []string {
		return []string{"python3", "pathway_job.py", "python"}
	})
	pathwayTwo = pythonPeer(engine{name: "Pathway, two processes", tool: "pathway", peer: "Pathway", halves: true}, func(t *trial) []string {
		// These are the settings of `pathway spawn -n 2`, which would itself stay in memory as a third process.
		run := "python3 pathway_job.py python"
		return []string{
			"PATHWAY_PROCESSES=2", "PATHWAY_RUN_ID=bench", fmt.Sprint("PATHWAY_FIRST_PORT=", testkit.FreePort(t)),
			"sh", "-c", fmt.Sprintf("PATHWAY_PROCESS_ID=0 %s & PATHWAY_PROCESS_ID=1 %s && wait $!", run, run),
		}
	})
	pathwayNative = pythonPeer(
		engine{name: "Pathway, native operators (no Python), given split words", tool: "pathway", halves: true},
		func(*trial) []string { return []string{"PATHWAY_THREADS=2", "python3", "pathway_job.py", "native"} })
)
