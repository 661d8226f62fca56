package source

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

// classes spells out the class names in the files of these tests.
var classes = strings.NewReplacer(
	"SPOUT", "className: org.apache.storm.flux.wrappers.spouts.FluxShellSpout",
	"BOLT", "className: org.apache.storm.flux.wrappers.bolts.FluxShellBolt",
	"LOG", "className: org.apache.storm.flux.wrappers.bolts.LogInfoBolt",
)

const feed = "spouts: [{id: feed, SPOUT, constructorArgs: [[cat], [a]]}]\n"

// enter makes a working directory that holds the files.
func enter(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if isYAML(name) {
			text = classes.Replace(text)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func open(t *testing.T, path string, flux FluxOptions) (loaded Loaded, notes string, err error) {
	t.Helper()
	var stderr strings.Builder
	options := Options{Flux: flux, Stderr: &stderr}
	options.Builtins = []component.Builtin{{Name: "log", NewBolt: func(component.Options) component.Bolt { return nil }}}
	if loaded, err = Open(t.Context(), path, options); err == nil {
		t.Cleanup(loaded.Close)
	}
	return loaded, stderr.String(), err
}

func mustOpen(t *testing.T, path string) Loaded {
	t.Helper()
	loaded, _, err := open(t, path, FluxOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func wantSame(t *testing.T, got, wanted *topology.Topology) {
	t.Helper()
	if !reflect.DeepEqual(got, wanted) {
		gotJSON, _ := json.Marshal(got)
		wantedJSON, _ := json.Marshal(wanted)
		t.Errorf("got\n%s\nwant\n%s", gotJSON, wantedJSON)
	}
}

func wantTexts(t *testing.T, got any, texts ...string) {
	t.Helper()
	message, _ := got.(string)
	if err, isError := got.(error); isError {
		message = err.Error()
	}
	for _, text := range texts {
		if !strings.Contains(message, text) {
			t.Errorf("no %q in:\n%s", text, message)
		}
	}
}

func TestFluxMeansWhatTheTopologyFileDoes(t *testing.T) {
	t.Setenv("REGION", "eu")
	enter(t, map[string]string{
		"check.sh":       "",
		"dev.properties": "\ufeff# hosts\r\nhosts=[\"a\", \"b\"]\r\nn : 2\r\nshop=Caf\\u00e9\r\n",
		"weak.yaml":      "name: weak\nconfig: {own: weak, added: weak}\nbolts: [{id: log, LOG}, {id: check, LOG}]\nincludes: [{file: gone}]",
		"strong.yaml":    "config: {replaced: strong}\nstreams: [{from: check, to: log, grouping: {type: LOCAL_OR_SHUFFLE}}]",
		"flux.yaml": `
name: orders
# ${unused.in.comment}
config:
  {own: main, replaced: main, flag: no, line: "${hosts[1]}-${ENV-REGION}-${shop}", stays: "${other}", key: "${env:KEY}"}
includes: [{file: weak.yaml}, {file: /strong.yaml, resource: true, override: true}]
components: [{id: key, className: org.apache.storm.tuple.Fields, constructorArgs: [[sku]]}]
spouts:
  - {id: feed, SPOUT, constructorArgs: [[cat, -n, 010], [sku, no]], parallelism: 3, numTasks: 2, cpuLoad: 5}
bolts:
  - id: check
    BOLT
    constructorArgs: [[sh, resources/check.sh]]
    parallelism: ${n}
    numTasks: 4
    properties: [{name: env, value: {MODE: on, PATH: /extra}}]
    configMethods:
      - {name: setDefaultStream, args: [[sku]]}
      - {name: setNamedStream, args: [rejects, [sku, why]]}
      - {name: addComponentConfig, args: [topology.tick.tuple.freq.secs, 5]}
      - {name: addComponentConfig, args: [sizes, [1, 2.0]]}
      - {name: changeChildCWD, args: [false]}
  - {id: idle, LOG}
  - {id: keyed, LOG}
streams:
  - {name: label, from: feed, to: check, grouping: {type: ALL}}
  - {from: feed, to: check, grouping: {type: FIELDS, args: [sku], streamId: default}}
  - {from: check, to: log, grouping: {type: DIRECT, streamId: rejects}}
  - {from: feed, to: log, grouping: {type: FIELDS, args: []}}
  - from: feed
    to: keyed
    grouping: {type: CUSTOM, customClass: {className: org.apache.storm.grouping.PartialKeyGrouping, constructorArgs: [{ref: key}]}}
`,
		"topology.yaml": `
name: orders
shims: true
config: {own: main, added: weak, replaced: strong, flag: false, line: b-eu-Café, stays: "$${other}", key: "${env:KEY}"}
spouts:
  feed: {run: cat -n 010, outputs: [sku, no], parallelism: 2, config: {topology.tasks: 2}}
bolts:
  check:
    run: sh ./check.sh
    parallelism: 2
    outputs: {default: [sku], rejects: [sku, why]}
    env: {MODE: on, PATH: "${env:PATH}:/extra"}
    config: {topology.tick.tuple.freq.secs: 5, sizes: [1, 2.0], topology.tasks: 4}
    inputs: [{from: feed, fields: [sku]}]
  keyed: {use: log, inputs: [{from: feed, grouping: partial-key, fields: [sku]}]}
  log:
    use: log
    inputs: [{from: check, stream: rejects, grouping: direct}, {from: feed, grouping: global}, {from: check, grouping: local-or-shuffle}]
`})
	loaded, notes, err := open(t, "flux.yaml", FluxOptions{Filter: "dev.properties", EnvFilter: true})
	if err != nil {
		t.Fatal(err)
	}
	wantSame(t, loaded.Topology, mustOpen(t, ".").Topology)
	wantTexts(t, notes, "${other} has no value in dev.properties", "no stream leads to bolt idle", "weak.yaml:4: the includes of an included")

	entry, err := loaded.Entry(".")
	if err != nil {
		t.Fatal(err)
	}
	wantSame(t, mustOpen(t, entry).Topology, loaded.Topology)
}

func TestFluxMistakes(t *testing.T) {
	const bolt = feed + "streams: [{from: feed, to: b, grouping: {type: ALL}}]\nbolts:\n- {id: b, "
	const stream = feed + "bolts: [{id: b, LOG}]\nstreams:\n- {from: feed, "
	for text, message := range map[string]string{
		bolt + "className: com.example.Count}":                                     "f.yaml:4: bolt b is the Java class com.example.Count, which cannot run here",
		bolt + "className: org.apache.storm.flux.wrappers.bolts.FluxShelBolt}":     `did you mean "org.apache.storm.flux.wrappers.bolts.FluxShellBolt"?`,
		bolt + "BOLT, constructorArgs: [cat]}":                                     "f.yaml:4: bolt b needs constructorArgs",
		bolt + "BOLT, constructorArgs: [[python3, gone.py]]}":                      "f.yaml:4: bolt b: there is no file gone.py",
		bolt + "LOG, paralelism: 2}":                                               `did you mean "parallelism"?`,
		bolt + "LOG, factory: make}":                                               "has no factory method",
		bolt + "LOG}\n- {id: b, LOG}":                                              `f.yaml:5: the id "b" is already used on line 4`,
		bolt + "BOLT, constructorArgs: [[cat]], configMethods: [{name: setEnb}]}":  `no method "setEnb"; did you mean "setEnv"?`,
		bolt + "BOLT, constructorArgs: [[cat]], configMethods: [{name: setEnv}]}":  "setEnv takes args: [{NAME: VALUE}]",
		stream + "to: c, grouping: {type: ALL}}":                                   `f.yaml:4: a stream leads to "c", which is not a bolt`,
		stream + "to: b}":                                                          "a stream needs from, to and grouping",
		stream + "to: b, grouping: {type: shuffle}}":                               `did you mean "SHUFFLE"?`,
		stream + "to: b, grouping: {type: FIELDS}}":                                "the FIELDS grouping needs args",
		stream + "to: b, grouping: {type: FIELDS, args: [z]}}":                     `f.yaml:4: stream default of spout feed has no field "z"`,
		stream + "to: b, grouping: {type: CUSTOM, customClass: {className: x.Y}}}": "the custom grouping is the Java class x.Y",
		feed + "components: [{id: zk, className: x.ZkHosts}]":                      "f.yaml:2: component zk is the Java class x.ZkHosts",
		"topologySource: {className: x.Source}":                                    "topologySource names the Java class x.Source",
		feed + "includes: [{file: gone.yaml}]":                                     "f.yaml:2: cannot include gone.yaml",
		feed + "name: ${name}":                                                     "f.yaml:2: ${name} has no value; pass --filter FILE",
		feed + "name: ${ENV-HOME}":                                                 "pass --env-filter",
	} {
		enter(t, map[string]string{"f.yaml": text})
		_, _, err := open(t, "f.yaml", FluxOptions{})
		wantTexts(t, err, message)
	}
}

func TestScriptsAreFoundInAMavenProject(t *testing.T) {
	enter(t, map[string]string{"src/main/resources/f.yaml": feed, "multilang/resources/x.py": ""})
	if dir := mustOpen(t, "src/main/resources/f.yaml").Dir; !strings.HasSuffix(dir, "/multilang/resources") {
		t.Errorf("children would start in %s", dir)
	}
}

func jarWith(t *testing.T, files map[string]string) string {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, text := range files {
		entry, err := archive.Create(name)
		if err == nil {
			_, err = entry.Write([]byte(classes.Replace(text)))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestJarScriptsGetTheirExecuteBitBack(t *testing.T) {
	enter(t, map[string]string{"a.jar": jarWith(t, map[string]string{
		"flows/main.yaml": strings.Replace(feed, "cat", "./bin/feed", 1), "defaults.yaml": "a: 1", "resources/bin/feed": "#!/bin/sh\n",
	})})
	loaded := mustOpen(t, "a.jar")
	if loaded.Close(); exists(loaded.Dir) || loaded.Topology.Name != "main" {
		t.Errorf("got %s, and %s should be gone", loaded.Topology.Name, loaded.Dir)
	}
}

func TestJarsThatAreRefused(t *testing.T) {
	for message, files := range map[string]map[string]string{
		"holds no Flux file":                {"com/example/Main.class": ""},
		`choose one of`:                     {"a.yaml": feed, "b.yaml": feed},
		"leads out of its folder":           {"a.yaml": feed, "resources/../escaped": ""},
		"a.jar/a.yaml:2: cannot include /b": {"a.yaml": feed + "includes: [{file: /b, resource: true}]"},
	} {
		enter(t, map[string]string{"a.jar": jarWith(t, files)})
		scratch := t.TempDir()
		t.Setenv("TMPDIR", scratch)
		_, _, err := open(t, "a.jar", FluxOptions{})
		wantTexts(t, err, message)
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("%s: left %v behind", message, left)
		}
	}
}
