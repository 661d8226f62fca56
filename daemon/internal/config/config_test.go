package config

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

// load reads text as the storm.yaml of a private home folder.
func load(t *testing.T, text string, flags ...string) (Settings, error) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	if err := os.Mkdir(filepath.Join(home, ".storm"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(home, ".storm", "storm.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load("", flags)
}

func mustLoad(t *testing.T, text string, flags ...string) Settings {
	t.Helper()
	settings, err := load(t, text, flags...)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func want(t *testing.T, got, wanted any) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		t.Errorf("got %#v, want %#v", got, wanted)
	}
}

func throughJSON(t *testing.T, values Values) (decoded Values) {
	t.Helper()
	data, err := json.Marshal(values)
	if err == nil {
		err = json.Unmarshal(data, &decoded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestGetGivesEachTypeFromYAMLAndJSON(t *testing.T) {
	fromYAML := mustLoad(t, `
topology.max.spout.pending: 9007199254740993
topology.debug: yes
topology.tick.tuple.freq.secs: 0.25
topology.message.timeout.secs: 2m
storm.zookeeper.session.timeout: 1500
storm.zookeeper.servers: zk1
storm.local.hostname: 010
supervisor.slots.ports: [1, "2"]
topology.environment: {PATH: /bin, Retries: 3, Country: no}
nimbus.port: null
`).Values()
	for _, values := range []Values{fromYAML, throughJSON(t, fromYAML)} {
		want(t, MaxSpoutPending.Get(values), 9007199254740993)
		want(t, Debug.Get(values), true)
		want(t, TickFrequency.Get(values), 250*time.Millisecond)
		want(t, MessageTimeout.Get(values), 2*time.Minute)
		want(t, values[MessageTimeout.Name], json.Number("120"))
		want(t, ZooKeeperSessionTimeout.Get(values), 1500*time.Millisecond)
		want(t, ZooKeeperServers.Get(values), []string{"zk1"})
		want(t, LocalHostname.Get(values), "010")
		want(t, SlotPorts.Get(values), []int{1, 2})
		want(t, Environment.Get(values), map[string]string{"PATH": "/bin", "Retries": "3", "Country": "no"})
		want(t, NimbusPort.Get(values), NimbusPort.Default)
	}
}

func TestGetTakesGoValues(t *testing.T) {
	for _, raw := range []any{3, int64(3), 3.0, 3 * time.Second} {
		want(t, MessageTimeout.Get(Values{MessageTimeout.Name: raw}), 3*time.Second)
	}
	want(t, Workers.Get(Values{Workers.Name: 2.0}), 2)
	want(t, SlotPorts.Get(Values{SlotPorts.Name: []int{7}}), []int{7})
	values := Values{}
	MessageTimeout.Set(values, 1500*time.Millisecond)
	want(t, MessageTimeout.Get(throughJSON(t, values)), 1500*time.Millisecond)
}

func TestUsersKeysKeepCaseAndDigits(t *testing.T) {
	values := mustLoad(t, "Key: 1.0\nKEY: {Inner: [123456789012345678901234567890]}\nmy.a: 1\nmy.a.b: null\n",
		`Flag={"N": 1.10}`, "text=010", "empty=").Values()
	got, _ := json.Marshal(throughJSON(t, values))
	want(t, string(got), `{"Flag":{"N":1.10},"KEY":{"Inner":[123456789012345678901234567890]},"Key":1.0,`+
		`"empty":"","my.a":1,"my.a.b":null,"text":"010"}`)
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	t.Setenv("RAINBAND_NIMBUS_PORT", "2")
	t.Setenv("RAINBAND_STORM_ZOOKEEPER_PORT", "2")
	t.Setenv("RAINBAND_SUPERVISOR_SLOTS_PORTS", "6700,6701")
	t.Setenv("RAINBAND_RETRY_ATTEMPTS", "9")
	t.Setenv("RAINBAND_TOPOLOGY_ENVIRONMENT", "{Mixed: Case}")
	t.Setenv("RAINBAND_TOPOLOGY_WORKERS", "")
	values := mustLoad(t, "nimbus.port: 1\nstorm.zookeeper.port: 1\ntopology.workers: 4\ntopology.debug: true\n",
		"nimbus.port=3", "topology.debug=null", `nimbus.seeds=["a", "b"]`, `storm.local.dir="/x y"`).Values()
	want(t, []int{Workers.Get(values), ZooKeeperPort.Get(values), NimbusPort.Get(values)}, []int{4, 2, 3})
	want(t, SlotPorts.Get(values), []int{6700, 6701})
	want(t, RetryAttempts.Get(values), 9)
	want(t, Environment.Get(values), map[string]string{"Mixed": "Case"})
	want(t, Debug.Get(values), false)
	want(t, NimbusSeeds.Get(values), []string{"a", "b"})
	want(t, LocalDir.Get(values), "/x y")
}

func TestEveryMistakeIsReportedWithItsSource(t *testing.T) {
	t.Setenv("RAINBAND_NIMBUS_PORT", "many")
	_, err := load(t, `topology.workers: 2.9
topology.debug: maybe
topology.message.timeout.secs: -1
supervisor.slots.ports: [a]
topology.worker: 2
rainband.zebra: 1
storm: {zookeeper: {port: 1}}
topology.tasks: 0
topology.max.spout.pending: 010
rainband.queue.max.bytes: 99999999999999999999
`, "novalue", "topology.workers=5000")
	for _, text := range []string{
		"storm.yaml:1: topology.workers must be a whole number",
		"storm.yaml:2: topology.debug must be true or false",
		"storm.yaml:3: topology.message.timeout.secs cannot be negative",
		"storm.yaml:4: supervisor.slots.ports must be a list of whole numbers",
		`storm.yaml:5: unknown key "topology.worker"; did you mean "topology.workers"?`,
		`storm.yaml:6: unknown key "rainband.zebra"`,
		"storm.yaml:7: keys are flat, not nested; write `storm.zookeeper.port: ...`",
		"storm.yaml:8: topology.tasks must be more than 0",
		"storm.yaml:9: topology.max.spout.pending is 010, which could be decimal or octal",
		"storm.yaml:10: rainband.queue.max.bytes is too large",
		"$RAINBAND_NIMBUS_PORT: nimbus.port must be a whole number",
		`-c: "novalue" is not of the form key=value`,
		"-c: topology.workers must be at most 4096",
	} {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("no %q in:\n%v", text, err)
		}
	}
}

func TestOnlyANamedFileMustExist(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	if _, err := Load("", nil); err != nil {
		t.Error(err)
	}
	if _, err := Load("absent.yaml", nil); err == nil || !strings.Contains(err.Error(), "absent.yaml") {
		t.Errorf("got %v", err)
	}
}

func TestStormsJVMKeysGetOneNote(t *testing.T) {
	notes := mustLoad(t, "worker.childopts: -Xmx1g\nstorm.messaging.netty.buffer_size: 1\nmy.key: 1\nnimbus.port: 1\n").Notes
	if len(notes) != 1 || !strings.HasSuffix(notes[0], "no effect here: worker.childopts, storm.messaging.netty.buffer_size") {
		t.Errorf("got %q", notes)
	}
}

func TestStormsOtherKeysAreNotTakenForMisspellings(t *testing.T) {
	for key := range strings.FieldsSeq(`storm.log4j2.conf.dir storm.zookeeper.auth.user storm.thrift.transport nimbus.host
		nimbus.thrift.threads nimbus.thrift.tls.port nimbus.task.timeout.secs nimbus.admins supervisor.memory.capacity.mb
		topology.worker.childopts topology.classpath topology.shellbolt.max.pending topology.version topology.users`) {
		if _, err := load(t, key+": 1"); err != nil {
			t.Error(err)
		}
	}
}

func TestTopologiesDoNotGetTheDaemonsKeys(t *testing.T) {
	values := mustLoad(t, "nimbus.port: 1\nstorm.zookeeper.auth.payload: a:b\ntopology.debug: true\ndb.password: x\n").Values()
	want(t, values.ForTopology(), Values{"topology.debug": true, "db.password": "x"})
}

func TestMasked(t *testing.T) {
	const text = `
db.password: 123
db.url: postgres://app:p@ss@db/x?sslmode=off&password=abc
clients: [{API_KEY: abc, tokenizer: words}]
topology.environment: {GITHUB_TOKEN: abc, LANG: C}
`
	values := mustLoad(t, text).Values()
	want(t, Masked(values), Values{
		"db.password":          hidden,
		"db.url":               "postgres://app:*****@db/x?sslmode=off&password=*****",
		"clients":              []any{map[string]any{"API_KEY": hidden, "tokenizer": "words"}},
		"topology.environment": map[string]any{"GITHUB_TOKEN": hidden, "LANG": "C"},
	})
	want(t, values, mustLoad(t, text).Values())
}

func TestDeclarationsAreConsistent(t *testing.T) {
	variables := map[string]string{}
	for name, declared := range registry {
		if other := variables[EnvName(name)]; other != "" {
			t.Errorf("%s and %s share a variable", name, other)
		}
		variables[EnvName(name)] = name
		if name != strings.ToLower(name) || !strings.HasSuffix(declared.help, ".") {
			t.Errorf("%s needs a lower-case name and a sentence of help", name)
		}
	}
	if err := Check(Defaults()); err != nil {
		t.Error(err)
	}
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := Generated("../../..")
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range files {
		if found, _ := os.ReadFile(path); !bytes.Equal(found, text) {
			t.Errorf("%s is out of date; run `go generate ./daemon/internal/config`", path)
		}
	}
}

func TestDefaultsFileLoadsAsTheDefaults(t *testing.T) {
	values := mustLoad(t, defaultsYAML()).Values()
	defaults := Defaults()
	for name := range registry {
		want(t, values[name], defaults[name])
	}
}
