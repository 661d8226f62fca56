package flux_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"rainband/daemon/internal/topology"
	"rainband/daemon/internal/topology/flux"
	"rainband/daemon/internal/yamlfile"
	"rainband/multilang/component"
	"rainband/tests/fuzzkit"
)

// A seed is a Flux file, the one file that it may include, and its properties.
const (
	separator = "\n===\n"
	seed      = `name: my orders
config: {flag: no, line: "${hosts[1]}-${ENV-REGION}", stays: "${other}", key: "${env:KEY}"}
includes: [{file: more.yaml, override: true}]
components: [{id: key, className: org.apache.storm.tuple.Fields, constructorArgs: [[sku]]}]
spouts:
  - {id: feed, className: org.apache.storm.flux.wrappers.spouts.FluxShellSpout, constructorArgs: [[cat, 010], [sku]], numTasks: 2}
bolts:
  - id: check
    className: org.apache.storm.flux.wrappers.bolts.FluxShellBolt
    constructorArgs: [[cat]]
    parallelism: ${n}
    properties: [{name: env, value: {MODE: on}}]
    configMethods: [{name: setNamedStream, args: [rejects, [sku, why]]}, {name: addComponentConfig, args: [sizes, [1, 2.0]]}]
streams:
  - {from: feed, to: check, grouping: {type: FIELDS, args: [sku]}}
  - {from: feed, to: log, grouping: {type: CUSTOM, customClass: {className: org.apache.storm.grouping.PartialKeyGrouping, constructorArgs: [{ref: key}]}}}
===
bolts: [{id: log, className: org.apache.storm.flux.wrappers.bolts.LogInfoBolt}]
streams: [{from: check, to: log, grouping: {type: DIRECT, streamId: rejects}}]
===
hosts=["a", "b"]
n : 2
`
)

func FuzzFluxIsRefusedOrSurvivesConversion(f *testing.F) {
	options := topology.Options{
		Dir: f.TempDir(), Builtins: []component.Builtin{{Name: "log", NewBolt: func(component.Options) component.Bolt { return nil }}},
	}
	fuzzkit.Run(f, 600, []string{seed}, func(t *testing.T, input []byte) {
		files := append(strings.SplitN(string(input), separator, 3), "", "")
		flux.Is([]byte(files[0]))
		flux.Includes([]byte(files[0]))
		report := &yamlfile.Report{}
		tree := flux.Translate(report, flux.File{Name: "flux.yaml", Data: []byte(files[0])}, flux.Options{
			Filter:    &flux.File{Name: "properties", Data: []byte(files[2])},
			LookupEnv: func(name string) (string, bool) { return "eu", name == "REGION" },
			Include: func(name string, _ bool) (flux.File, error) {
				if name != "more.yaml" {
					return flux.File{}, os.ErrNotExist
				}
				return flux.File{Name: name, Data: []byte(files[1])}, nil
			},
		})
		top := topology.Decode(report, tree, options)
		if (top == nil) != report.Failed() || (top == nil && string(input) == seed) {
			t.Fatalf("it gave %v and %v", top, report.Err())
		} else if top == nil {
			return
		}
		converted, err := yamlfile.Marshal(tree)
		if err != nil {
			t.Fatal(err)
		}
		if again, _, err := topology.Load("topology.yaml", converted, options); err != nil || !reflect.DeepEqual(again, top) {
			t.Fatalf("as a topology file it means something else (%v):\n%s", err, converted)
		}
	})
}
