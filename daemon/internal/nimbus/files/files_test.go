package files

import (
	"strings"
	"testing"

	"rainband/daemon/internal/connector/file"
	"rainband/daemon/internal/topology"
	"rainband/multilang/component"
)

func TestFit(t *testing.T) {
	folder := Folder{Dir: "/project", Bundled: func(path string) bool { return path == "in.txt" }}
	placed := map[string]string{"host": "a"}
	for _, test := range []struct {
		role           topology.Role
		path           string
		shared, sticky bool
		local, follow  bool
		placement      map[string]string
		want, refusal  string
	}{
		{role: topology.Spout, path: "in.txt", want: "in.txt"},
		{role: topology.Spout, path: "/project/in.txt", want: "in.txt"},
		{role: topology.Spout, path: "/data/in.txt", shared: true, want: "/data/in.txt"},
		{role: topology.Spout, path: "/data/in.txt", placement: placed, want: "/data/in.txt", sticky: true},
		{role: topology.Spout, path: "/data/in.txt", refusal: "shared: true"},
		{role: topology.Spout, path: "${env:HOME}/in.txt", refusal: "shared: true"},
		{role: topology.Spout, path: "ignored.txt", shared: true, refusal: ".rainbandignore"},
		{role: topology.Spout, path: "-", shared: true, refusal: "stdin"},
		{role: topology.Spout, path: "/dev/stdin", placement: placed, refusal: "stdin"},
		{role: topology.Spout, path: "in.txt", follow: true, refusal: "never grow"},
		{role: topology.Spout, path: "in.txt", local: true, want: "in.txt"},
		{role: topology.Spout, path: "in.txt", local: true, follow: true, want: "/project/in.txt", sticky: true},
		{role: topology.Spout, path: "../in.txt", local: true, want: "/in.txt", sticky: true},
		{role: topology.Spout, path: "${env:HOME}/in.txt", local: true, want: "${env:HOME}/in.txt", sticky: true},
		{role: topology.Bolt, path: "out/a.jsonl", want: "/lasting/out/a.jsonl", sticky: true},
		{role: topology.Bolt, path: "/data/a.jsonl", want: "/data/a.jsonl", sticky: true},
		{role: topology.Bolt, path: "/data/a.jsonl", shared: true, want: "/data/a.jsonl"},
		{role: topology.Bolt, path: "../a.jsonl", refusal: "leads out"},
	} {
		c := &topology.Component{
			ID: "c", Role: test.role, Use: "file", Placement: test.placement,
			With: component.Options{"path": test.path, "shared": test.shared, "follow": test.follow},
		}
		folder.Local = test.local
		version, err := Fit(&topology.Topology{Components: []*topology.Component{c}}, file.Builtins(), folder)
		if test.refusal != "" {
			if err == nil || !strings.Contains(err.Error(), test.refusal) {
				t.Errorf("%+v gave the error %v", test, err)
			}
			continue
		}
		got := AnchorOutputs(version.Topology.Components[0], file.Builtins(), "/lasting").With.Text("path")
		if err != nil || got != test.want || (version.Sticky["c"] != "") != test.sticky || c.With.Text("path") != test.path {
			t.Errorf("%+v gave %q, sticky %v: %v", test, got, version.Sticky, err)
		}
	}
}

func TestOnlyAPipeThatSpoolsIsSticky(t *testing.T) {
	version, err := Fit(&topology.Topology{Components: []*topology.Component{
		{ID: "tail", Role: topology.Spout, Pipe: &topology.Pipe{}}, {ID: "tr", Role: topology.Bolt, Pipe: &topology.Pipe{}},
	}}, nil, Folder{})
	if err != nil || len(version.Sticky) != 1 || version.Sticky["tail"] == "" {
		t.Errorf("sticky are %v: %v", version.Sticky, err)
	}
}

func TestOnlyASpoutThatStartsAtTheEndNeedsItsPosition(t *testing.T) {
	for start, needs := range map[string]bool{"beginning": false, "end": true} {
		with := component.Options{"path": "/data/app.log", "shared": true, "follow": true, "start": start}
		top := &topology.Topology{Components: []*topology.Component{{ID: "c", Role: topology.Spout, Use: "file", With: with}}}
		version, err := Fit(top, file.Builtins(), Folder{Dir: "/project", Bundled: func(string) bool { return false }})
		if err != nil || version.NeedsPositions != needs {
			t.Errorf("start: %s gave %v, %v", start, version.NeedsPositions, err)
		}
	}
}
