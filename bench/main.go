// Command bench measures Rainband against its speed targets, and prints the results as Markdown. README.md gives the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"rainband/tests/testkit"
)

type benchmark struct {
	name, title string
	run         func(*bench)
}

// usesStorm reports whether a benchmark submits to the shared Storm cluster. The others get the machine without it.
func (k benchmark) usesStorm() bool {
	return k.name == "wordcount" || k.name == "classic" || slices.ContainsFunc(peerBenchmarks, func(p benchmark) bool { return p.name == k.name })
}

var benchmarks = []benchmark{
	{"wordcount", "Word count", benchWordCount},
	{"sdks", "Word count in each SDK", benchSDKs},
	{"classic", "Word count with unchanged Storm components", benchClassic},
	{"startup", "From the command to its first output", benchStartup},
	{"memory", "Peak memory of the worker", benchMemory},
	{"pipe", "Pipe bolts", benchPipe},
	{"bash", "A Bash bolt", benchBash},
	{"workers", "Word count on a cluster", benchWorkers},
	{"submit", "From submit to the first tuple", benchSubmit},
	{"resume", "From kill -9 on a worker until tuples flow again", benchResume},
	{"exactly-once", "Word count with state", benchExactlyOnce},
	{"state", "Large state, and open windows", benchState},
	{"file", "The file spout and bolt", benchFile},
	{"network", "Sockets, HTTP and server-sent events", benchNetwork},
	{"kafka", "Kafka", benchKafka},
	{"redis", "Redis", benchRedis},
	{"sql", "SQLite and PostgreSQL", benchSQL},
	{"growth", "Each feature at ten times the input", benchGrowth},
	{"drpc", "A DRPC call", benchDRPC},
	{"observe", "Word count while it is watched", benchObserve},
	{"idle", "Idle Nimbus and Supervisor", benchIdle},
	{"scheduler", "Planning 50,000 tasks on 1,000 supervisors", benchScheduler},
}

// bench is one run of the program.
type bench struct {
	// words is the size of the standard input, and runs how often a short contestant is repeated.
	words, runs int
	stormConf   string
	dir         string
	corpus      *corpus
	report      *report
	progress    io.Writer
	// entrants picks the contestants of a race, and stretch is how long their timed part should last.
	entrants *regexp.Regexp
	stretch  time.Duration
	chart    string
	// wordRates keeps the word counts' rates by contestant, since Storm's are needed more than once.
	wordRates map[string]figure
	// storm is the cluster that Storm's contestants share, while one is running.
	storm *stormCluster
}

func main() {
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string, results, progress io.Writer) error {
	const fewestWords = 10_000
	b := &bench{report: &report{out: results}, progress: progress, entrants: regexp.MustCompile(""), wordRates: map[string]figure{}}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	only := flags.String("only", "", "the benchmarks to run, separated by commas (default: all)")
	text := flags.String("text", "", "a UTF-8 file to count (default: a generated text)")
	flags.IntVar(&b.words, "words", 2_000_000, "how many words the text is repeated to")
	flags.IntVar(&b.runs, "runs", 5, "how often a short contestant is repeated")
	flags.StringVar(&b.stormConf, "storm-conf", "", "key=value,… to override bench/storm/conf/tuning.yaml")
	flags.TextVar(b.entrants, "contestants", b.entrants, "in growth and the benchmarks against peers, a pattern for the names of those to run")
	flags.DurationVar(&b.stretch, "stretch", 3*time.Second, "how long a word count against the peers is timed for; other work gets two thirds")
	flags.StringVar(&b.chart, "chart", "", "an SVG file in which the benchmark named peers draws its rates")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if b.words < fewestWords || b.runs < 1 {
		return fmt.Errorf("-words must be at least %d, and -runs at least 1", fewestWords)
	}
	chosen, err := choose(*only)
	if err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	remove := func() { _ = os.RemoveAll(b.dir) } // It is a temporary folder.
	defer remove()
	testkit.OnInterrupt(remove)
	if b.corpus, err = loadCorpus(*text, b.dir); err != nil {
		return err
	}
	return b.runAll(chosen)
}

func (b *bench) runAll(chosen []benchmark) error {
	started := time.Now()
	b.report.preface(b)
	for _, benchmark := range chosen {
		b.report.heading(fmt.Sprintf("%s (`%s`)", benchmark.title, benchmark.name))
		if !benchmark.usesStorm() {
			b.stopStorm()
		}
		began := time.Now()
		benchmark.run(b)
		fmt.Fprintf(b.progress, "%s took %s\n", benchmark.name, time.Since(began).Round(time.Second))
	}
	b.stopStorm()
	b.report.summary()
	fmt.Fprintf(b.progress, "took %s\n", time.Since(started).Round(time.Second))
	if b.report.failed {
		return errors.New("a contestant failed; its output is above")
	}
	return nil
}

func choose(only string) ([]benchmark, error) {
	names := strings.Fields(strings.ReplaceAll(only, ",", " "))
	if len(names) == 0 {
		return benchmarks, nil
	}
	all := slices.Concat(benchmarks, peerBenchmarks)
	var known []string
	for _, benchmark := range all {
		known = append(known, benchmark.name)
	}
	var chosen []benchmark
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("there is no benchmark named %q; there are %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}
