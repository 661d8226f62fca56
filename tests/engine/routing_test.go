package engine_test

import (
	"maps"
	"slices"
	"testing"

	"rainband/tests/testkit"
)

// arrival is what witness.py prints of each tuple.
type arrival struct {
	Bolt, Stream string
	Index, N     int
}

var witness = bolt(`
    def process(self, tup):
        self.emit([self.context.component, tup.stream, self.context.task_index, tup["n"]])`)

const witnessKeys = "run: python3 witness.py, outputs: [bolt, stream, index, n]"

// routed sends 1 to 120 to three tasks, with n modulo 10 as the key, and returns the tasks that got each.
func routed(t *testing.T, input, emit string) (receivers map[int][]int, load map[int]int) {
	t.Helper()
	p := project(t, counting("count: 120")+`bolts:
  work: {run: python3 work.py, inputs: [source], outputs: [n, key]}
  witness: {`+witnessKeys+`, tasks: 3, inputs: [{from: work, `+input+`}]}
  print: {use: stdout, inputs: [witness]}
`, files{"witness.py": witness, "work.py": bolt("\n    def process(self, tup):\n        n = tup[0]\n        self.emit(" + emit + ")")})
	receivers, load = map[int][]int{}, map[int]int{}
	for _, a := range testkit.Records[arrival](t, p.MustRun("run").Stdout) {
		receivers[a.N] = append(receivers[a.N], a.Index)
		load[a.Index]++
	}
	wantEqual(t, "numbers", slices.Sorted(maps.Keys(receivers)), upTo(120))
	return receivers, load
}

func TestGroupingsThatIgnoreValues(t *testing.T) {
	t.Parallel()
	even := map[int]int{0: 40, 1: 40, 2: 40}
	for grouping, want := range map[string]map[int]int{
		"shuffle": even, "none": even, "local-or-shuffle": even, "all": {0: 120, 1: 120, 2: 120}, "global": {0: 120},
	} {
		t.Run(grouping, func(t *testing.T) {
			_, load := routed(t, "grouping: "+grouping, "[n, 0]")
			wantCounts(t, "tuples of each task", load, want)
		})
	}
}

func TestFieldsGroupingJoinsEqualValuesHoweverTheyAreSpelt(t *testing.T) {
	receivers, load := routed(t, "fields: [key]", "[n, n % 10 if n <= 60 else float(n % 10)]")
	for n := 11; n <= 120; n++ {
		wantEqual(t, "the tasks of a key", receivers[n], receivers[n-10])
	}
	if len(load) != 3 || len(receivers[1]) != 1 {
		t.Errorf("the load is %v", load)
	}
}

func TestPartialKeySplitsAHotKeyInTwo(t *testing.T) {
	_, load := routed(t, "grouping: partial-key, fields: [key]", "[n, 'hot']")
	wantEqual(t, "tuples of each task", slices.Collect(maps.Values(load)), []int{60, 60})
}

func TestDirectEmitsReachTheChosenTask(t *testing.T) {
	receivers, _ := routed(t, "grouping: direct", "[n, 0], task=self.context.tasks('witness')[n % 3]")
	for n, tasks := range receivers {
		wantEqual(t, "receivers", tasks, []int{n % 3})
	}
}

func TestNamedStreamsReachOnlyTheirSubscribers(t *testing.T) {
	p := project(t, counting("count: 4")+`bolts:
  work: {run: python3 work.py, inputs: [source], outputs: {default: [n], even: [n], unheard: [n]}}
  evens: {`+witnessKeys+`, inputs: [{from: work, stream: even}]}
  both: {`+witnessKeys+`, inputs: [work, {from: work, stream: even}]}
  print: {use: stdout, inputs: [evens, both]}
`, files{"witness.py": witness, "work.py": bolt(`
    def process(self, tup):
        self.emit(tup.values, stream="default" if tup[0] % 2 else "even")
        self.emit(tup.values, stream="unheard")`)})
	got := map[string][]arrival{}
	for _, a := range testkit.Records[arrival](t, p.MustRun("run").Stdout) {
		got[a.Bolt+" "+a.Stream] = append(got[a.Bolt+" "+a.Stream], arrival{N: a.N})
	}
	evens, odds := []arrival{{N: 2}, {N: 4}}, []arrival{{N: 1}, {N: 3}}
	if want := (map[string][]arrival{"evens even": evens, "both even": evens, "both default": odds}); !maps.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v", got)
	}
}

func TestOneTaskKeepsTheOrderOfItsInput(t *testing.T) {
	p := project(t, counting("count: 20000, quiet: true")+through(""), passing(""))
	var order []int
	for _, a := range testkit.Records[arrival](t, p.MustRun("run").Stdout) {
		order = append(order, a.N)
	}
	wantEqual(t, "results", order, upTo(20000))
}

func TestConfigurationPrecedence(t *testing.T) {
	p := project(t, "config: {b: topology, c: topology, d: topology, e: topology}\n"+counting("count: 1")+through("config: {e: component}"), files{
		"storm.yaml": "{a: machine, b: machine, c: machine, d: machine, e: machine}",
		"work.py": bolt(`
    config = {"d": "code", "e": "code"}
    def process(self, tup):
        self.emit([[str(self.conf[key]) for key in ["topology.message.timeout.secs", *"abcde"]]])`),
	})
	result := p.MustRun("run", "--config", "storm.yaml", "-c", "c=flag", "-c", "d=flag", "-c", "e=flag")
	wantEqual(t, "settings", testkit.Records[struct{ N []string }](t, result.Stdout)[0].N,
		[]string{"30", "machine", "topology", "flag", "code", "component"})
}

func TestTheWorkerObeysTheSamePrecedence(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ flag, code, keys string }{
		"code over flag":      {"600", "0.5", ""},
		"component over code": {"600", "600", "config: {topology.message.timeout.secs: 0.5}"},
	} {
		t.Run(name, func(t *testing.T) {
			p := project(t, counting("count: 1")+through("retry: {attempts: 1}, "+c.keys), files{"work.py": bolt(`
    config = {"topology.message.timeout.secs": ` + c.code + `}
    def process(self, tup): time.sleep(600)`)})
			p.Run("run", "-c", "topology.message.timeout.secs="+c.flag).WantStatus(3).WantStderr("no progress for 500ms")
		})
	}
}

func TestABadSettingInCodeIsRefused(t *testing.T) {
	p := project(t, counting("count: 1")+through(""), files{"work.py": bolt(`
    config = {"topology.tick.tuple.freq.secs": "often"}
    def process(self, tup): pass`)})
	p.Run("run").WantStatus(2).WantStderr("work", "topology.tick.tuple.freq.secs")
}
